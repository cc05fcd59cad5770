site_name: voxmill
site_description: Fast scientific image processing on any GPU, or natively on the CPU
theme:
  name: readthedocs
  # Highlighting would load a script from another site.
  highlightjs: false
extra_css: [site.css]
hooks: [scripts/site_hooks.py]
# So that the built site can also be read straight from a folder.
use_directory_urls: false

# A broken link, or a page that is missing from the navigation, fails the build.
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Overview: index.md
  - Getting started:
      - install.md
      - tutorial.md
      - gallery.md
      - glossary.md
  - Working on files:
      - segment.md
      - napari.md
      - cells.md
      - model.md
      - pipelines.md
      - batches.md
      - plates.md
      - films.md
      - report.md
      - formats.md
      - files.md
      - zarr.md
      - large.md
  - Programming:
      - arrays.md
      - filters.md
      - objects.md
      - geometry.md
      - wavelets.md
      - kernels.md
      - scipy-skimage.md
      - migrating.md
      - c.md
  - Reference:
      - operations.md
      - operations/array.md
      - operations/math.md
      - operations/stats.md
      - operations/filters.md
      - operations/morphology.md
      - operations/threshold.md
      - operations/segmentation.md
      - operations/measure.md
      - operations/feature.md
      - operations/transform.md
      - operations/fourier.md
      - operations/restoration.md
      - operations/exposure.md
      - operations/color.md
  - Your computer:
      - devices.md
      - limits.md
      - performance.md
  - The project:
      - CHANGELOG.md
      - CONTRIBUTING.md
      - architecture.md
