name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: nightly

jobs:
  # One seed for all shards, even if some start after midnight.
  seed:
    runs-on: ubuntu-24.04
    outputs:
      seed: ${{ steps.today.outputs.seed }}
    steps:
      - id: today
        run: echo "seed=$(date -u +%Y%m%d)" >> "$GITHUB_OUTPUT"

  shard:
    needs: seed
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - name: Make room for the images
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - id: images
        uses: actions/cache/restore@v4
        with:
          path: images.tar.zst
          key: images-${{ hashFiles('images/**') }}
      - run: pip install .
      - if: steps.images.outputs.cache-hit == 'true'
        run: .ci/images load images.tar.zst
      - run: .ci/nightly shard "$SEED" "$SHARD"
        env:
          SEED: ${{ needs.seed.outputs.seed }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: reports/shard/results.json
      - if: steps.images.outputs.cache-hit != 'true' && matrix.shard == 1
        run: .ci/images save images.tar.zst
      - if: steps.images.outputs.cache-hit != 'true' && matrix.shard == 1
        uses: actions/cache/save@v4
        with:
          path: images.tar.zst
          key: ${{ steps.images.outputs.cache-primary-key }}

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: pip install .
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: shards
      # The last run carries the history of those before it.
      - uses: actions/cache/restore@v4
        with:
          path: last
          key: last-run-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: last-run-
      - run: .ci/nightly report shards site last
      - if: ${{ !cancelled() && hashFiles('site/index.html') != '' }}
        uses: actions/cache/save@v4
        with:
          path: last
          key: last-run-${{ github.run_id }}-${{ github.run_attempt }}
      # A report with a new failure in it is the one most worth publishing.
      - if: ${{ !cancelled() && hashFiles('site/index.html') != '' }}
        uses: actions/upload-pages-artifact@v4
        with:
          path: site
      - id: pages
        if: ${{ !cancelled() && hashFiles('site/index.html') != '' }}
        uses: actions/deploy-pages@v4
