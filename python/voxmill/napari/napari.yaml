name: voxmill
display_name: voxmill
categories: [IO, Image Processing, Measurement, Segmentation]
contributions:
  commands:
    - id: voxmill.read
      title: Open with voxmill
      python_name: voxmill.napari._reader:reader_for
    - id: voxmill.write_image
      title: Save an image with its voxel size
      python_name: voxmill.napari._writer:write_image
    - id: voxmill.write_labels
      title: Save labels with their voxel size
      python_name: voxmill.napari._writer:write_labels
    - id: voxmill.segment
      title: Segment nuclei, cells and spots
      python_name: voxmill.napari._segment_panel:SegmentPanel
    - id: voxmill.pipeline
      title: Build a pipeline
      python_name: voxmill.napari._pipeline_panel:PipelinePanel
  readers:
    - command: voxmill.read
      accepts_directories: true
      filename_patterns: [
        "*.czi", "*.nd2", "*.lif", "*.oib", "*.oif", "*.oir", "*.ims", "*.dv", "*.r3d",
        "*.tif", "*.tiff", "*.btf", "*.tf2", "*.tf8", "*.ome", "*.lsm", "*.stk", "*.svs", "*.ndpi", "*.qptiff",
        "*.zarr", "*.zarr/*", "*.png", "*.jpg", "*.jpeg",
        "*.npy", "*.npy.gz", "*.nii", "*.nii.gz", "*.mrc", "*.mrc.gz", "*.mrcs", "*.map", "*.map.gz", "*.rec", "*.st",
      ]
  writers:
    - command: voxmill.write_image
      display_name: with voxel size
      layer_types: [image]
      filename_extensions: [.ome.tif, .ome.tiff, .ome.zarr]
    - command: voxmill.write_labels
      display_name: with voxel size
      layer_types: [labels]
      filename_extensions: [.ome.tif, .ome.tiff, .ome.zarr]
  widgets:
    - command: voxmill.segment
      display_name: Segment
    - command: voxmill.pipeline
      display_name: Pipeline
