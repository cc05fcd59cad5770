// Finds the nuclei in an image file, one operation at a time, and prints their sizes.
//
//   cc nuclei.c -o nuclei $(pkg-config --cflags --libs voxmill)
//   ./nuclei nuclei.tif labels.tif

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <voxmill.h>

static void check(vxm_error *error) {
    if (error) {
        fprintf(stderr, "%s\n", vxm_error_message(error));
        vxm_free(error);
        exit(1);
    }
}

// Arguments whose first is an image.
static vxm_arguments *on(const vxm_value *image) {
    vxm_arguments *arguments;
    check(vxm_arguments_new(&arguments));
    check(vxm_set_value(arguments, "", image));
    return arguments;
}

// Runs an operation, and frees its arguments.
static vxm_value *call(const char *operation, vxm_arguments *arguments) {
    vxm_value *result;
    check(vxm_call(operation, arguments, &result));
    vxm_free(arguments);
    return result;
}

static void print_areas(const vxm_value *table) {
    vxm_column labels, areas;
    check(vxm_table_column(table, 0, &labels));
    check(vxm_table_column(table, 1, &areas));
    printf("%zu nuclei\n%s,%s\n", labels.rows, labels.name, areas.name);
    for (size_t row = 0; row < labels.rows; row++) {
        printf("%" PRId64 ",%.12g\n", ((const int64_t *)labels.data)[row],
               ((const double *)areas.data)[row]);
    }
}

int main(int count, char **words) {
    if (count != 3) {
        fprintf(stderr, "usage: nuclei IMAGE LABELS\n");
        return 2;
    }
    vxm_device *device;
    vxm_value *image;
    vxm_calibration calibration;
    check(vxm_device_best(&device));
    check(vxm_file_read(words[1], device, NULL, &image));
    check(vxm_array_calibration(image, &calibration));

    // An operation knows only what it is told, so the voxel size is passed to it.
    vxm_arguments *arguments = on(image);
    check(vxm_set_real(arguments, "spot_sigma", 2.0));
    check(vxm_set_real(arguments, "outline_sigma", 0.8));
    if (calibration.spacing_count) {
        check(vxm_set_reals(arguments, "spacing", calibration.spacing_count, calibration.spacing));
    }
    vxm_value *labels = call("voronoi_otsu", arguments);

    arguments = on(labels);
    check(vxm_set_json(arguments, "properties", "[\"label\", \"area\"]"));
    if (calibration.spacing_count) {
        check(vxm_set_reals(arguments, "spacing", calibration.spacing_count, calibration.spacing));
    }
    vxm_value *table = call("regionprops_table", arguments);
    print_areas(table);

    vxm_value *calibrated;
    calibration.channels = NULL;
    check(vxm_array_calibrate(labels, &calibration, &calibrated));
    check(vxm_file_write(words[2], calibrated));

    vxm_free(calibrated);
    vxm_free(table);
    vxm_free(labels);
    vxm_free(image);
    vxm_free(device);
    return vxm_handle_count() == 0 ? 0 : 3;
}
