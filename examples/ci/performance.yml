# A GitHub Actions workflow that fails a pull request which makes the program slower.
# Copy it to .github/workflows/, and supply two things:
#   ./profile.sh    builds and runs your program, and prints its profile
#   PROFVTAB_URL    a repository variable: where to clone profvtab from
name: performance
on: pull_request
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2

      - name: Build profvtab
        env:
          PROFVTAB_URL: ${{ vars.PROFVTAB_URL }}
        run: |
          git clone --depth 1 "$PROFVTAB_URL" "$RUNNER_TEMP/profvtab"
          make -C "$RUNNER_TEMP/profvtab" deps all

      # The checkout is a merge whose first parent is the base branch. Both sides run on this
      # machine, in this directory and in turns, so that noise falls on them alike.
      - name: Profile both sides
        run: |
          merge=$(git rev-parse HEAD)
          for run in 1 2 3 4 5; do
            git checkout -q "$merge^1"
            ./profile.sh >"$RUNNER_TEMP/before-$run.prof"
            git checkout -q "$merge"
            ./profile.sh >"$RUNNER_TEMP/after-$run.prof"
          done

      # The status is 1 for a regression, and 2 if the profiles cannot be compared.
      - name: Compare them
        run: |
          set -o pipefail
          cd "$RUNNER_TEMP"
          profvtab/build/bin/profvtab gate 'before-*.prof' 'after-*.prof' --output=markdown |
            tee -a "$GITHUB_STEP_SUMMARY"
