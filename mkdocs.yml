site_name: river_gkmodl
strict: true
# With these two, the site opens from a folder and fetches nothing.
use_directory_urls: false
theme:
  name: mkdocs
  highlightjs: false
  navigation_depth: 3

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            allow_inspection: false  # read the sources, and not the compiled modules beside them
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: { warn_missing_types: false }
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - Start:
      - index.md
      - models.md
      - events.md
      - forecasting.md
      - example.md
  - Guide:
      - data.md
      - labels.md
      - explaining.md
      - serving.md
      - monitoring.md
      - production.md
      - bandits.md
      - patterns.md
  - Reference:
      - reference.md
      - glossary.md
      - how-it-works.md
      - contributing.md
  - Benchmarks:
      - benchmarks.md
      - benchmarks/events.md
      - benchmarks/backtests.md
      - benchmarks/tables.md
      - benchmarks/long.md
      - benchmarks/calls.md
      - benchmarks/streams.md
      - benchmarks/bandits.md
      - benchmarks/papers.md
