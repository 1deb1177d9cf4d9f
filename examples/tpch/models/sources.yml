sources:
  - name: tpch
    schema: raw
    description: A full copy of each table for every value of extracted_on.
    tables:
      - name: customer
      - name: lineitem
      - name: nation
      - name: orders
      - name: part
      - name: supplier
