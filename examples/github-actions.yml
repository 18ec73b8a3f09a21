# Plans a fleet file on each pull request, and applies that very plan once it is merged.
# Copy it to .github/workflows/refit.yml. docs/reviews.md says what it needs.
name: Refit

on:
  pull_request:
    types: [opened, reopened, synchronize, closed]
    branches: [main]
    paths: [fleet.yaml]

permissions: {}

env:
  REFIT_USER: ${{ github.actor }}
  TEMPORAL_ADDRESS: ${{ vars.TEMPORAL_ADDRESS }}
  TEMPORAL_NAMESPACE: ${{ vars.TEMPORAL_NAMESPACE }}
  # Name the release that the workers run.
  REFIT_STARTER: github.com/refit/refit/cmd/starter@${{ vars.REFIT_VERSION }}
  GH_REPO: ${{ github.repository }}
  PULL_REQUEST: ${{ github.event.pull_request.html_url }}
  REVIEWED_COMMIT: ${{ github.event.pull_request.head.sha }}

jobs:
  plan:
    if: github.event.action != 'closed'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      - id: install
        run: go install "$REFIT_STARTER"

      # It fails if a cluster is refused or unreadable, and then no plan is kept.
      - name: Plan
        env:
          IBMCLOUD_API_KEY: ${{ secrets.IBMCLOUD_VIEWER_KEY }}
          TEMPORAL_API_KEY: ${{ secrets.TEMPORAL_API_KEY }}
          REFIT_CODEC_KEYS: ${{ secrets.REFIT_CODEC_KEYS }}
        run: starter plan -f fleet.yaml --out plan.json --output markdown > plan.md
      - name: Show the plan to the reviewers
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if [ -s plan.md ]; then
            gh pr comment "$PULL_REQUEST" --body-file plan.md
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: |
            plan.json
            fleet.yaml
          overwrite: true
          retention-days: 14

  apply:
    if: github.event.action == 'closed' && github.event.pull_request.merged
    runs-on: ubuntu-latest
    environment: production
    concurrency: refit-apply
    permissions:
      actions: read
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.merge_commit_sha }}
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      - id: install
        run: go install "$REFIT_STARTER"

      - name: Fetch the plan that was reviewed
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          run=$(gh run list --workflow "$GITHUB_WORKFLOW" --event pull_request --commit "$REVIEWED_COMMIT" \
            --status success --limit 1 --json databaseId --jq '.[].databaseId')
          gh run download "${run:?the last commit of the pull request has no plan}" --name plan --dir reviewed
          if ! cmp reviewed/fleet.yaml fleet.yaml; then
            echo "The merged fleet.yaml is not the one that was planned. Plan it in a new pull request." >&2
            exit 1
          fi

      # It needs no cloud credentials. Exit code 3 says that the rollout goes on: run the job again to attach to it.
      - name: Apply
        env:
          TEMPORAL_API_KEY: ${{ secrets.TEMPORAL_API_KEY }}
          REFIT_CODEC_KEYS: ${{ secrets.REFIT_CODEC_KEYS }}
        run: starter apply reviewed/plan.json --reason "$PULL_REQUEST" --timeout 5h
