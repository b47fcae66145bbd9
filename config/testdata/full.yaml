# Made up: it sets every key to something other than its default.
clusters:
  - name: lab
    poll: 10s
    limits_poll: 5m
    timeout: 1m
    ssh: bot@login.example.org
    open_partitions: [owned, scavenge]
    show_hidden: true
    gpu_memory: {A100: 80G, 1g.10gb: 9.5 GiB, 3090: 24576M}
    processes: {user: monitor, jump: login.example.org}
    prometheus:
      url: https://prometheus.example.org
      user: bot
      token_file: /etc/slurmbot/prometheus
      ca_file: /etc/ssl/site.pem
      selector: '{cluster="lab", env!~"test|dev"}'
      idle_after: 2h
      poll: 5m
      timeout: 1m
  - name: far
    rest:
      url: https://slurm.example.org:6820
      user: bot
      token_file: jwt
      ca_file: /etc/ssl/site.pem
      max_jobs: 2000
  - name: socket
    rest: {url: "unix:///run/slurmrestd.sock", token: made-up-jwt}
  - name: saved
    from: [./saved, /srv/nodes.txt]
    prometheus: {url: "http://localhost:9090", token: made-up-bearer}
slack:
  bot_token: xoxb-made-up
  signing_secret: made-up-signing
  listen: 127.0.0.1:3000
  api_url: http://127.0.0.1:1/api
  command: /hpc
  allow_external: true
discord:
  token: made-up-discord
  guilds: ["123456789012345678"]
  api_url: http://127.0.0.1:2/api/
  prefix: "!"
access:
  channels: ["slack:C0123456789"]
  users: ["slack:U012ABC", "discord:345678901234567890"]
  admins: ["slack:U012ABC"]
  operators: ["slack:U012ABC"]
  links:
    - {user: "slack:U012ABC", login: alice, cluster: lab}
  questions_per_minute: 5
channels: [{id: "slack:C0123456789", account: Physics, partition: gpu, cluster: lab}]
privacy: own
alerts:
  - name: v100s-free
    when: free v100 >= 8
    for: 1m
    margin: 2
    rearm: 1h
    repeat: 1d12h
    recovery: true
    quiet: 22:00-07:30
    mention: ["slack:S42"]
    note: See runbook RB7
    to: ["slack:C0123456789", "discord:234567890123456789"]
watches: {per_user: 3, expire: 2d}
summaries:
  - name: morning
    at: "0 9 * * mon-fri"
    to: ["slack:C0123456789"]
    sections: [capacity, problems]
    cluster: lab
    partitions: [gpu]
    accounts: [physics]
history: {retention: 90d}
problems: {load_warning: 1.5, load_red: 3, memory_warning: 15, memory_red: 5%, grace: 5m}
timezone: Europe/Oslo
state_dir: state
metrics: {listen: "127.0.0.1:9817"}
