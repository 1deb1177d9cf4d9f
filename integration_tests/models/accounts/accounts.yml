models:
  - name: hub_account
    data_tests: [hubsat.sound, hubsat.reconciles]
  - name: link_account_product
    data_tests:
      - hubsat.reconciles
      - hubsat.sound:
          arguments:
            parents: [ref('hub_account'), ref('hub_product')]
  - name: eff_account_product
    data_tests: [hubsat.sound, hubsat.reconciles]
