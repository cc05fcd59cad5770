// Takes pairs of an image and a zip of outlines. ImageJ measures each outline on the plane that it
// names, and a line of JSON is printed for it. The ROI manager itself needs a screen, so the zip is
// read here as it does: each entry through ImageJ's decoder.

import ij.ImagePlus;
import ij.gui.Roi;
import ij.io.Opener;
import ij.io.RoiDecoder;
import ij.measure.Measurements;
import java.io.FileInputStream;
import java.io.IOException;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;

public class MeasureOutlines {
    public static void main(String[] paths) throws IOException {
        for (int pair = 0; pair < paths.length / 2; pair++) {
            ImagePlus image = new Opener().openImage(paths[2 * pair]);
            try (var zip = new ZipInputStream(new FileInputStream(paths[2 * pair + 1]))) {
                for (ZipEntry entry; (entry = zip.getNextEntry()) != null; ) {
                    measure(pair, image, new RoiDecoder(zip.readAllBytes(), entry.getName()).getRoi());
                }
            }
        }
    }

    static void measure(int pair, ImagePlus image, Roi roi) {
        if (roi.hasHyperStackPosition()) {
            image.setPosition(roi.getCPosition(), roi.getZPosition(), roi.getTPosition());
        } else if (roi.getPosition() > 0) {
            image.setSlice(roi.getPosition());
        }
        image.setRoi(roi);
        var found = image.getStatistics(Measurements.AREA | Measurements.MEAN | Measurements.MIN_MAX);
        String line = String.format(
            "{'pair': %s, 'name': '%s', 'area': %s, 'pixels': %s, 'range': [%s, %s], 'mean': %s}",
            pair, roi.getName(), found.area, found.pixelCount, found.min, found.max, found.mean);
        System.out.println(line.replace('\'', '"'));
    }
}
