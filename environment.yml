name: trialbook
channels:
  - conda-forge
dependencies:
  - python=3.12
  - quarto=1.9.38
  # On Linux: bubblewrap=0.11  # the sandbox of `grade`. The launcher reads this line: conda has no such condition
  - nodejs=24  # its npm fetches jsPsych, for the site's tasks
  - pip
  - uv  # the launcher and mamba install the pip section with it, several times faster than pip
  - pip:
      - -r requirements.txt
      - -e .
      - -r tools/requirements.txt
      - -e ./tools
