# `make dist` reads this from the top of the checkout, and sets the variables.
name: slurmbot
arch: ${ARCH}
version: ${VERSION}
maintainer: ${MAINTAINER}
section: admin
description: |
  Chat bot for Slurm clusters
  Answers questions about GPUs, jobs and nodes in Slack, Discord and the
  terminal, posts alerts and summaries, and serves Prometheus metrics.
recommends:
  - ca-certificates
overrides:
  deb:
    depends: [passwd]
  rpm:
    depends: [shadow-utils]
contents:
  - src: ${DIST}/slurmbot-linux-${ARCH}
    dst: /usr/bin/slurmbot
    expand: true
    file_info: {mode: 0755}
  - {src: deploy/systemd/slurmbot.service, dst: /usr/lib/systemd/system/slurmbot.service}
  - {src: deploy/systemd/slurmbot-user.service, dst: /usr/lib/systemd/user/slurmbot.service}
  - {src: deploy/keep-running, dst: /usr/share/slurmbot/keep-running, file_info: {mode: 0755}}
  - {src: deploy/grafana-dashboard.json, dst: /usr/share/slurmbot/grafana-dashboard.json}
  - {src: README.md, dst: /usr/share/doc/slurmbot/README.md}
  - {src: docs/*.md, dst: /usr/share/doc/slurmbot/docs/}
  - {src: "${DIST}/completions/bash", dst: /usr/share/bash-completion/completions/slurmbot, expand: true}
  - {src: "${DIST}/completions/fish", dst: /usr/share/fish/vendor_completions.d/slurmbot.fish, expand: true}
  - {src: "${DIST}/completions/zsh", dst: /usr/share/zsh/vendor-completions/_slurmbot, expand: true, packager: deb}
  - {src: "${DIST}/completions/zsh", dst: /usr/share/zsh/site-functions/_slurmbot, expand: true, packager: rpm}
scripts:
  postinstall: deploy/package/postinstall
  preremove: deploy/package/preremove
