groups:
  - name: tictactoe
    rules:
      - alert: NoReplicaReady
        expr: absent(tictactoe_ready == 1)
        for: 1m
        labels: { severity: page }
        annotations: { summary: No replica is ready for calls. }

      - alert: InternalErrors
        # A counter shows no rise for what came before a new replica's first scrape.
        expr: >
          sum by (instance) (rate(tictactoe_calls_total{code="INTERNAL"}[5m])) > 0
          or sum by (instance) (tictactoe_calls_total{code="INTERNAL"}) > 0
          and on (instance) time() - process_start_time_seconds < 300
        for: 2m
        labels: { severity: page }
        annotations: { summary: "Calls fail inside the server; its log has the cause." }

      - alert: CallsRefusedAsOverload
        expr: >
          sum(rate(tictactoe_calls_total{code="RESOURCE_EXHAUSTED"}[5m]))
          > 0.01 * sum(rate(tictactoe_calls_total[5m]))
        for: 5m
        labels: { severity: ticket }
        annotations: { summary: "Over 1% of calls are refused; add replicas." }

      # gRPC's core sheds calls before they can be counted, so watch the cause too.
      - alert: ReplicaSaturated
        expr: rate(tictactoe_busy_seconds_total[5m]) > 0.85 * tictactoe_workers
        for: 5m
        labels: { severity: ticket }
        annotations: { summary: "A replica's workers are always busy; add cores." }

      - alert: SearchesCutShort
        expr: >
          sum(rate(tictactoe_searches_cut_short_total[5m]))
          > 0.1 * sum(rate(tictactoe_searches_total[5m]))
        for: 5m
        labels: { severity: ticket }
        annotations: { summary: "Over 10% of searches get less time than they ask; add cores." }

      - alert: WorkerDied
        expr: >
          increase(tictactoe_worker_deaths_total[15m]) > 0
          or tictactoe_worker_deaths_total > 0 and time() - process_start_time_seconds < 900
        labels: { severity: ticket }
        annotations: { summary: "A worker died and was replaced; the log has the cause." }

      - alert: ModelRefused
        # The counter shows no rise for a file that was broken before the first scrape.
        expr: >
          tictactoe_model_files_refused > 0
          or increase(tictactoe_model_load_failures_total[15m]) > 0
        labels: { severity: ticket }
        annotations: { summary: "A model file was refused; any earlier version of it still serves." }

      - alert: ModelFolderUnreadable
        expr: tictactoe_model_folders_unreadable > 0
        for: 1m
        labels: { severity: ticket }
        annotations: { summary: "A model folder cannot be read; its models serve, but do not reload." }

      - alert: RoutingRefused
        expr: >
          increase(tictactoe_routing_load_failures_total[15m]) > 0
          or tictactoe_routing_load_failures_total > 0 and time() - process_start_time_seconds < 900
        labels: { severity: ticket }
        annotations: { summary: "The routing file was refused; a restart would fail on it." }

      - alert: ModelVersionsDiffer
        expr: count by (model) (count by (model, version) (tictactoe_model_info)) > 1
        for: 5m
        labels: { severity: ticket }
        annotations: { summary: Replicas serve different versions of one model. }
