// An ImageJ image goes into a pipeline, and labels come out with its calibration.
//
//   java -cp ij.jar:jna.jar -Djna.library.path=/where/voxmill/is/lib Nuclei.java nuclei.tif labels.tif
//
// A third argument gives other steps. In a Fiji plug-in, call `run` on the open image.

import com.sun.jna.Library;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.Structure;
import com.sun.jna.ptr.PointerByReference;
import ij.IJ;
import ij.ImagePlus;
import ij.ImageStack;
import ij.io.FileSaver;
import ij.measure.Calibration;
import ij.process.StackStatistics;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;

public class Nuclei implements AutoCloseable {
    /** The part of voxmill.h that is used here. A size_t is a long, so Java must have 64 bits. */
    public interface Voxmill extends Library {
        int BUFFER = 0, UINT8 = 2, UINT16 = 4, FLOAT32 = 10;

        @Structure.FieldOrder({"dtype", "storage", "ndim", "shape", "size"})
        class ArrayInfo extends Structure {
            public int dtype, storage;
            public long ndim;
            public long[] shape = new long[5];
            public long size;
        }

        @Structure.FieldOrder({"axes", "spacingCount", "spacing", "unit", "channels", "interval"})
        class Scale extends Structure {
            public String axes;
            public long spacingCount;
            public double[] spacing = new double[3];
            public String unit, channels;
            public double interval;
        }

        Pointer vxm_free(Pointer handle);
        long vxm_handle_count();
        String vxm_error_message(Pointer error);
        Pointer vxm_device_best(PointerByReference result);
        Pointer vxm_array_new(Pointer device, int storage, int dtype, long ndim, long[] shape,
                long[] strides, Pointer data, long size, PointerByReference result);
        Pointer vxm_array_describe(Pointer array, ArrayInfo result);
        Pointer vxm_array_read(Pointer array, long[] strides, Pointer data, long size);
        Pointer vxm_array_calibrate(Pointer array, Scale calibration, PointerByReference result);
        Pointer vxm_array_calibration(Pointer array, Scale result);
        Pointer vxm_pipeline_new(String steps, PointerByReference result);
        Pointer vxm_pipeline_run(Pointer pipeline, Pointer array, Pointer options,
                PointerByReference result);
    }

    // Without the option, JNA would use the system's encoding, which on Windows is not UTF-8.
    static final Voxmill VXM = Native.load("voxmill_c", Voxmill.class,
            Collections.singletonMap(Library.OPTION_STRING_ENCODING, "UTF-8"));

    private final List<Pointer> handles = new ArrayList<>();

    static void check(Pointer error) {
        if (error != null) {
            String message = VXM.vxm_error_message(error);
            VXM.vxm_free(error);
            throw new IllegalArgumentException(message);
        }
    }

    /** Calls a function that gives a handle, which `close` frees. */
    private Pointer make(Function<PointerByReference, Pointer> function) {
        PointerByReference result = new PointerByReference();
        check(function.apply(result));
        handles.add(result.getValue());
        return result.getValue();
    }

    @Override
    public void close() {
        handles.forEach(VXM::vxm_free);
    }

    /** The pixels of an 8-, 16- or 32-bit hyperstack, without its axes of length 1. */
    private Pointer arrayOf(ImagePlus image) {
        int depth = image.getBitDepth(), count = image.getWidth() * image.getHeight();
        if (depth == 24) {
            throw new IllegalArgumentException("make a composite of an RGB image first");
        }
        long planeSize = (long) count * (depth / 8);
        Memory pixels = new Memory(planeSize * image.getStackSize());
        for (int index = 0; index < image.getStackSize(); index++) {
            Object plane = image.getStack().getPixels(index + 1);
            if (depth == 8) pixels.write(index * planeSize, (byte[]) plane, 0, count);
            if (depth == 16) pixels.write(index * planeSize, (short[]) plane, 0, count);
            if (depth == 32) pixels.write(index * planeSize, (float[]) plane, 0, count);
        }
        int dtype = depth == 8 ? Voxmill.UINT8 : depth == 16 ? Voxmill.UINT16 : Voxmill.FLOAT32;
        long[] all = {image.getNFrames(), image.getNSlices(), image.getNChannels(),
            image.getHeight(), image.getWidth()};
        long[] shape = new long[5];
        Voxmill.Scale scale = new Voxmill.Scale();
        scale.axes = "";
        for (int axis = 0; axis < 5; axis++) {
            if (all[axis] > 1 || axis >= 3) {
                shape[scale.axes.length()] = all[axis];
                scale.axes += "TZCYX".charAt(axis);
            }
        }
        Pointer device = make(VXM::vxm_device_best);
        Pointer array = make(result -> VXM.vxm_array_new(device, Voxmill.BUFFER, dtype,
                scale.axes.length(), shape, null, pixels, pixels.size(), result));

        Calibration calibration = image.getCalibration();
        if (calibration.scaled()) {
            String unit = calibration.getUnit();
            if (!unit.equals(calibration.getYUnit()) || !unit.equals(calibration.getZUnit())) {
                throw new IllegalArgumentException("give the voxel size in one unit");
            }
            double[] sizes = {calibration.pixelDepth, calibration.pixelHeight, calibration.pixelWidth};
            scale.spacingCount = image.getNSlices() > 1 ? 3 : 2;
            System.arraycopy(sizes, 3 - (int) scale.spacingCount, scale.spacing, 0, (int) scale.spacingCount);
            // ImageJ's own way to write it has the letter mu.
            scale.unit = unit.replace('\u00b5', 'u');
        }
        return make(result -> VXM.vxm_array_calibrate(array, scale, result));
    }

    /** An array of float32 as a hyperstack, with `like`'s calibration and its own voxel size. */
    private static ImagePlus imageOf(Pointer array, ImagePlus like) {
        Voxmill.ArrayInfo info = new Voxmill.ArrayInfo();
        Voxmill.Scale scale = new Voxmill.Scale();
        check(VXM.vxm_array_describe(array, info));
        check(VXM.vxm_array_calibration(array, scale));
        int[] lengths = "TZCYX".chars().map(scale.axes::indexOf)
                .map(axis -> axis < 0 ? 1 : (int) info.shape[axis]).toArray();
        Memory pixels = new Memory(info.size);
        check(VXM.vxm_array_read(array, null, pixels, info.size));

        ImageStack stack = new ImageStack(lengths[4], lengths[3]);
        int count = lengths[4] * lengths[3];
        for (long start = 0; start < info.size; start += 4L * count) {
            stack.addSlice(null, pixels.getFloatArray(start, count));
        }
        ImagePlus image = new ImagePlus(like.getShortTitle() + " labels", stack);
        image.setDimensions(lengths[2], lengths[1], lengths[0]);
        Calibration calibration = like.getCalibration().copy();
        calibration.disableDensityCalibration();
        int last = (int) scale.spacingCount - 1;
        if (last >= 1) {
            calibration.pixelWidth = scale.spacing[last];
            calibration.pixelHeight = scale.spacing[last - 1];
        }
        if (last == 2) {
            calibration.pixelDepth = scale.spacing[0];
        }
        image.setCalibration(calibration);
        return image;
    }

    /** The last step's image. ImageJ has no 32-bit integers, and floats hold 16 million labels. */
    public static ImagePlus run(ImagePlus image, String steps) {
        try (Nuclei call = new Nuclei()) {
            Pointer pipeline = call.make(it -> VXM.vxm_pipeline_new(steps + "\nastype float32", it));
            Pointer array = call.arrayOf(image);
            return imageOf(call.make(it -> VXM.vxm_pipeline_run(pipeline, array, null, it)), image);
        }
    }

    public static void main(String[] words) {
        ImagePlus image = words.length >= 2 ? IJ.openImage(words[0]) : null;
        if (image == null) {
            throw new IllegalArgumentException("give an image that ImageJ opens, and a .tif to write");
        }
        String steps = words.length > 2 ? words[2] : "voronoi_otsu spot_sigma=2um outline_sigma=0.8um";
        ImagePlus labels = run(image, steps);
        System.out.printf("%.0f nuclei%n", new StackStatistics(labels).max);
        boolean isSaved = new FileSaver(labels).saveAsTiff(words[1]);
        System.exit(isSaved && VXM.vxm_handle_count() == 0 ? 0 : 3);
    }
}
