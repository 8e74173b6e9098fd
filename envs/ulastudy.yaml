# For `--sdm conda`. Jobs import ulastudy itself from the installation that runs Snakemake.
channels:
  - conda-forge
dependencies:
  - python >=3.11
  - charset-normalizer >=3.4
  - humanfriendly >=10
  - jinja2 >=3.1
  - llvmlite >=0.45
  - matplotlib-base >=3.10
  - mpmath >=1.3
  - netcdf4 >=1.7
  - numba >=0.62
  - numpy >=2.1
  - pandas >=2.2
  - pillow >=9.1
  - platformdirs >=4
  - psutil >=6
  - pydantic >=2.11.10
  - ruamel.yaml >=0.18
  - scipy >=1.15
  - seaborn-base >=0.13
  - tabulate >=0.9
  - threadpoolctl >=3.5
  - tqdm >=4.66
  - xarray >=2025.1
  - pip
  - pip:
      - clevercsv >=0.8.5  # not on conda-forge
