name: Fuzz

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y g++ libgmp-dev libmpfr-dev
      - run: rustup default 1.95.0
      - uses: actions/cache/restore@v4
        with:
          path: fuzz/corpus
          key: corpus-${{ github.run_id }}
          restore-keys: corpus-
      - run: tools/fuzz 600
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: fuzz/corpus
          key: corpus-${{ github.run_id }}
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: findings
          path: |
            fuzz/findings
            fuzz/artifacts
