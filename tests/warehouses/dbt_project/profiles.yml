shop:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: shop.duckdb
      schema: built
    postgres:
      type: postgres
      host: 127.0.0.1
      port: "{{ env_var('PORT') | int }}"
      user: postgres
      password: ""
      dbname: postgres
      schema: built
      threads: 2
