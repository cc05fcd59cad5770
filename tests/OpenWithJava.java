// Opens each file with ImageJ and with Bio-Formats, and prints a line of JSON for each of the two.
// The pixels go beside the file as big-endian doubles, in the order TZCYXS.

import ij.ImagePlus;
import ij.io.Opener;
import ij.measure.Calibration;
import ij.process.ColorProcessor;
import ij.process.ImageProcessor;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import loci.common.DebugTools;
import loci.formats.FormatTools;
import loci.formats.ImageReader;
import loci.formats.MetadataTools;
import loci.formats.meta.IMetadata;
import ome.units.UNITS;
import ome.units.quantity.Length;

public class OpenWithJava {
    static ImageReader reader;

    interface Program {
        String open(String path, DataOutputStream pixels) throws Exception;
    }

    public static void main(String[] paths) throws IOException {
        DebugTools.setRootLevel("OFF");
        reader = new ImageReader();
        for (String path : paths) {
            report(path, "imagej", OpenWithJava::withImageJ);
            report(path, "bioformats", OpenWithJava::withBioFormats);
        }
    }

    static void report(String path, String name, Program program) throws IOException {
        String found;
        var file = new BufferedOutputStream(new FileOutputStream(path + "." + name));
        try (var pixels = new DataOutputStream(file)) {
            found = program.open(path, pixels);
        } catch (Exception failure) {
            found = "'error': '" + failure.toString().replaceAll("[^\\w :.]", " ") + "'";
        }
        String line = "{'path': '" + path + "', 'program': '" + name + "', " + found + "}";
        System.out.println(line.replace('\'', '"'));
    }

    static String withImageJ(String path, DataOutputStream pixels) throws IOException {
        ImagePlus image = new Opener().openImage(path);
        Calibration scale = image.getCalibration();
        for (int plane = 1; plane <= image.getStackSize(); plane++) {
            ImageProcessor values = image.getStack().getProcessor(plane);
            for (int at = 0; at < values.getPixelCount(); at++) {
                if (values instanceof ColorProcessor) {
                    for (int shift : new int[] {16, 8, 0}) {
                        pixels.writeDouble(values.get(at) >> shift & 255);
                    }
                } else {
                    pixels.writeDouble(scale.getCValue(values.getf(at)));
                }
            }
        }
        int[] shape = {
            image.getNFrames(), image.getNSlices(), image.getNChannels(), image.getHeight(),
            image.getWidth(), image.getBitDepth() == 24 ? 3 : 1,
        };
        double[] spacing = {scale.pixelDepth, scale.pixelHeight, scale.pixelWidth};
        String[] names = new String[image.getNChannels()];
        Arrays.setAll(names, channel -> image.getStack().getSliceLabel(channel + 1));
        return String.format(
            "'shape': %s, 'spacing': %s, 'unit': '%s', 'channels': '%s', 'interval': %s",
            Arrays.toString(shape), Arrays.toString(spacing), scale.getUnit().replace('\u00b5', 'u'),
            String.join(" ", names).replaceAll("\\W", " "), scale.frameInterval);
    }

    static String withBioFormats(String path, DataOutputStream pixels) throws Exception {
        IMetadata about = MetadataTools.createOMEXMLMetadata();
        reader.close();
        reader.setMetadataStore(about);
        reader.setId(path);
        int samples = reader.getRGBChannelCount(), area = reader.getSizeY() * reader.getSizeX();
        int[] shape = {
            reader.getSizeT(), reader.getSizeZ(), reader.getEffectiveSizeC(), reader.getSizeY(),
            reader.getSizeX(), samples,
        };
        for (int plane = 0; plane < reader.getImageCount(); plane++) {
            int t = plane / shape[2] / shape[1], z = plane / shape[2] % shape[1], c = plane % shape[2];
            ByteBuffer bytes = ByteBuffer.wrap(reader.openBytes(reader.getIndex(z, c, t)));
            bytes.order(reader.isLittleEndian() ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
            for (int at = 0; at < area * samples; at++) {
                int place = reader.isInterleaved() ? at : at % samples * area + at / samples;
                pixels.writeDouble(element(bytes, place, reader.getPixelType()));
            }
        }
        Double[] spacing = {
            microns(about.getPixelsPhysicalSizeZ(0)), microns(about.getPixelsPhysicalSizeY(0)),
            microns(about.getPixelsPhysicalSizeX(0)),
        };
        String[] names = new String[about.getChannelCount(0)];
        Arrays.setAll(names, channel -> about.getChannelName(0, channel));
        var interval = about.getPixelsTimeIncrement(0);
        return String.format(
            "'shape': %s, 'spacing': %s, 'format': '%s', 'channels': '%s', 'interval': %s",
            Arrays.toString(shape), Arrays.toString(spacing), reader.getFormat(),
            String.join(" ", names), interval == null ? null : interval.value(UNITS.SECOND));
    }

    static Double microns(Length size) {
        Number value = size == null ? null : size.value(UNITS.MICROMETER);
        return value == null ? null : value.doubleValue();
    }

    static double element(ByteBuffer bytes, int at, int type) {
        switch (type) {
            case FormatTools.INT8: return bytes.get(at);
            case FormatTools.INT16: return bytes.getShort(2 * at);
            case FormatTools.UINT16: return bytes.getShort(2 * at) & 0xffff;
            case FormatTools.INT32: return bytes.getInt(4 * at);
            case FormatTools.UINT32: return bytes.getInt(4 * at) & 0xffffffffL;
            case FormatTools.FLOAT: return bytes.getFloat(4 * at);
            case FormatTools.DOUBLE: return bytes.getDouble(8 * at);
            default: return bytes.get(at) & 0xff;
        }
    }
}
