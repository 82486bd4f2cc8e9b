name: models
on: [pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.14"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/sixways
          key: sixways-${{ vars.SIXWAYS }}-${{ hashFiles('pyproject.toml') }}
      # The repository variable SIXWAYS is what pip installs it from, such as a git URL with a commit.
      - run: pip install "$SIXWAYS"
        env:
          SIXWAYS: ${{ vars.SIXWAYS }}
      - run: sixways check --backend local
      - if: always()
        run: cat reports/check/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: sixways
          path: reports/check
