name: pisalab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.16
  - ipywidgets>=8.1
  - jupyterlab>=4.2
  - matplotlib>=3.11
  - numpy>=2.4
  - pandas>=3.0
  - papermill>=2.6
  - scikit-learn>=1.9
  - seaborn>=0.13.2
  - statsmodels>=0.15
  - pip
  # pisalab itself, with the readers that conda-forge does not have
  - pip:
      - .
