seeds:
  - name: account_products
    description: Three daily deliveries of four accounts. A1 changes product, A2 loses its own, A3 goes from three to one and A4 flip-flops.
  - name: account_products_effectivity
    description: The effectivity satellite after day 3, in business keys. An empty product is the zero key.
  - name: customer_offers
    description: One customer has offer O1, then O2, then O1 again.
  - name: customer_offers_periods
    description: The periods of the offers, on the timeline of the driver and on that of the link's own key.
  - name: product_versions
    description: A historized table whose whole past is loaded at once.
    config:
      column_types:
        list_price: decimal(10, 2)
    data_tests:
      - hubsat.valid_timeline:
          arguments:
            key: product_number
            valid_from: starts_on
            valid_to: ends_on
            allow_gaps: false
  - name: customers
    description: Two customers of type 1. C1 is renamed on day 3.
  - name: customer_types
    description: The label of type 1, which changes on day 2.
  - name: customer_labels
    description: The customers' satellite when only they drive the join, and when the types drive too.
  - name: cost_centres
    description: A historized table of cost centres.
  - name: cost_centre_texts
    description: Their descriptions in several languages, each with dates of its own.
  - name: cost_centre_periods
    description: The cost centres with the latest English description, and with all of them.
