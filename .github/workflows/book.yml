name: Book

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 5 * * 1" # weekly, to notice a data file or a package that has gone
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    env:
      TRIALBOOK_CHROMIUM: google-chrome # the runner has it, and Ubuntu's Chromium is a snap
    steps:
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
      - name: Download the data, so that a lost file fails here and skips no test
        run: python3 course.py data
      - name: Allow the user namespaces that the grading sandbox needs
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _site
      - uses: actions/upload-artifact@v7
        with:
          name: class-kit
          path: _site/class-kit.zip

  class-kit:
    needs: test
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: class-kit
      - uses: mamba-org/setup-micromamba@v3
      - run: python -m zipfile -e class-kit.zip .
      - run: python trials-and-levels/course.py doctor
      - run: python trials-and-levels/course.py run jupyter execute trials-and-levels/notebooks/02-brightness.ipynb

  publish:
    if: github.ref == 'refs/heads/main' && github.event_name != 'pull_request' && github.event.repository.has_pages
    needs: test
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
