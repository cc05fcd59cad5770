"""The napari plug-in: a reader, a writer, a Segment panel and a Pipeline panel.

napari finds them through `napari.yaml`, and imports each module only when it is used. Install it
with `pip install 'voxmill[napari]'`.
"""
