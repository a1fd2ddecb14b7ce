rule_files: [../../deploy/compose/alerts.yml]

tests:
  - name: a healthy service raises nothing
    interval: 1m
    input_series:
      - { series: 'tictactoe_ready{instance="a"}', values: 1x20 }
      - { series: 'tictactoe_calls_total{instance="a",code="OK"}', values: 0+600x20 }
      - { series: 'tictactoe_model_load_failures_total{instance="a"}', values: 1x20 }
      - { series: 'tictactoe_model_info{instance="a",model="m",version="1"}', values: 1x20 }
      - { series: 'tictactoe_model_info{instance="b",model="m",version="1"}', values: 1x20 }
      - { series: 'process_cpu_seconds_total{job="tictactoe"}', values: 0+90x20 }
      - { series: 'tictactoe_workers{job="tictactoe"}', values: 2x20 }
      - { series: 'tictactoe_searches_total{instance="a"}', values: 0+100x20 }
      - { series: 'tictactoe_searches_cut_short_total{instance="a"}', values: 0+5x20 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 15m, exp_samples: [] }

  - name: a file that was broken from the start raises its alert
    interval: 1m
    input_series:
      - { series: 'tictactoe_ready{instance="a"}', values: 1x30 }
      - { series: 'tictactoe_model_load_failures_total{instance="a"}', values: 1x30 }
      - { series: 'tictactoe_model_files_refused{instance="a"}', values: 1x30 }
    promql_expr_test:
      - expr: count(ALERTS{alertname="ModelRefused", alertstate="firing"})
        eval_time: 30m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: each kind of trouble raises its alert
    interval: 1m
    input_series:
      - { series: 'tictactoe_ready{instance="a"}', values: 0x20 }
      - { series: 'tictactoe_calls_total{instance="a",code="INTERNAL"}', values: 0+1x20 }
      - { series: 'tictactoe_calls_total{instance="a",code="RESOURCE_EXHAUSTED"}', values: 0+9x20 }
      - { series: 'tictactoe_model_load_failures_total{instance="a"}', values: 0x9 1x10 }
      - { series: 'tictactoe_routing_load_failures_total{instance="a"}', values: 0x9 1x10 }
      - { series: 'tictactoe_model_info{instance="a",model="m",version="1"}', values: 1x20 }
      - { series: 'tictactoe_model_info{instance="b",model="m",version="2"}', values: 1x20 }
      - { series: 'process_cpu_seconds_total{job="tictactoe"}', values: 0+59x20 }
      - { series: 'tictactoe_workers{job="tictactoe"}', values: 1x20 }
      - { series: 'tictactoe_searches_total{instance="a"}', values: 0+100x20 }
      - { series: 'tictactoe_searches_cut_short_total{instance="a"}', values: 0+20x20 }
      - { series: 'tictactoe_worker_deaths_total{instance="a"}', values: 0x9 1x10 }
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples: [{ labels: "{}", value: 9 }]
