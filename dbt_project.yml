name: hubsat
version: "0.1.0"
config-version: 2
require-dbt-version: [">=1.11.2", "<2.0.0"]

macro-paths: [macros]
model-paths: [models]
# tests/ holds the pytest suite, not dbt tests.
test-paths: []
