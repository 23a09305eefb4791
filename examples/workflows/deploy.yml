# A GitHub workflow: each pull request gets its diff as a comment, and merging it applies the plan behind that comment.
# Copy it to .github/workflows. It needs:
#   the variable STRAKE_PACKAGE   what npm installs Strake from: a git URL with a commit, or a tarball's URL
#   the secret KUBECONFIG_YAML    a kubeconfig for the cluster
#   the secret STRAKE_PLAN_KEY    a key from age-keygen
# For a stack, use `strake stack diff` and `strake stack deploy` in place of the two commands, without -a, -n and -f.
name: deploy

on:
  pull_request:
    branches: [main]
    types: [opened, reopened, synchronize, closed]

permissions: {}

env:
  STRAKE_PACKAGE: ${{ vars.STRAKE_PACKAGE }}
  PLAN_NAME: plan-${{ github.event.pull_request.head.sha }}
  PULL_REQUEST: ${{ github.event.pull_request.number }}
  GH_REPO: ${{ github.repository }}

jobs:
  diff:
    # A fork's pull request gets no secrets, and so no plan.
    if: github.event.action != 'closed' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    concurrency:
      group: diff-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: npm install --global "$STRAKE_PACKAGE"
      - name: Plan
        id: plan
        env:
          KUBECONFIG: ${{ runner.temp }}/kubeconfig
          KUBECONFIG_YAML: ${{ secrets.KUBECONFIG_YAML }}
          STRAKE_PLAN_KEY: ${{ secrets.STRAKE_PLAN_KEY }}
        # The status 3 means that there are changes.
        run: |
          (umask 077 && printenv KUBECONFIG_YAML > "$KUBECONFIG")
          strake diff -a shop -n shop -f deploy/ --markdown --save strake.plan > diff.md || [ $? -eq 3 ]
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ env.PLAN_NAME }}
          path: strake.plan
          overwrite: true
      - name: Comment, on a failure too
        if: ${{ !cancelled() && steps.plan.outcome != 'skipped' }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh pr comment "$PULL_REQUEST" --body-file diff.md --edit-last --create-if-none

  deploy:
    if: github.event.pull_request.merged
    runs-on: ubuntu-latest
    permissions:
      actions: read
    steps:
      - run: npm install --global "$STRAKE_PACKAGE"
      - name: Fetch the plan of the last commit that was reviewed
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          run=$(gh api "repos/$GH_REPO/actions/artifacts?name=$PLAN_NAME" --jq '
            [.artifacts[] | select(.workflow_run.head_repository_id == .workflow_run.repository_id)]
            | max_by(.created_at) | .workflow_run.id // error("this pull request has no plan")')
          gh run download "$run" --name "$PLAN_NAME"
      - name: Apply it
        env:
          KUBECONFIG: ${{ runner.temp }}/kubeconfig
          KUBECONFIG_YAML: ${{ secrets.KUBECONFIG_YAML }}
          STRAKE_PLAN_KEY: ${{ secrets.STRAKE_PLAN_KEY }}
        run: |
          (umask 077 && printenv KUBECONFIG_YAML > "$KUBECONFIG")
          strake deploy --plan strake.plan --rollback-on-failure
