sources:
  - name: src
    schema: vault
    tables:
      - name: raw_contacts
      - name: raw_customers
      - name: raw_orders
      - name: raw_products
      - name: raw_segments
