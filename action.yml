name: gpugrind
description: Finds the bugs in SYCL, OpenMP, Level Zero and OpenCL programs, on a runner without a GPU
branding:
  icon: cpu
  color: gray-dark

inputs:
  run:
    description: Shell commands to check. Without any, gpugrind is only put on the PATH.
    default: ''
  options:
    description: Options for gpugrind, quoted as in a shell.
    default: ''

runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action"'
      env:
        SOURCE_REPOSITORY: ${{ github.action_repository || github.repository }}
        CHECKED_COMMANDS: ${{ inputs.run }}
        CHECKING_OPTIONS: ${{ inputs.options }}
