// Finds and measures the nuclei in a calibrated image file with a pipeline. Handles free themselves,
// and errors become exceptions.
//
//   nuclei nuclei.tif labels.tif

#include <cstdio>
#include <memory>
#include <stdexcept>
#include <vector>
#include <voxmill.h>

struct Free {
    void operator()(const void *handle) const { vxm_free(handle); }
};

template <typename T> using Handle = std::unique_ptr<T, Free>;

static void check(vxm_error *error) {
    if (Handle<vxm_error> owned{error}) {
        throw std::runtime_error(vxm_error_message(error));
    }
}

// Calls a function whose last parameter receives a handle.
template <typename T, typename Function, typename... Arguments>
static Handle<T> make(Function function, Arguments... arguments) {
    T *result;
    check(function(arguments..., &result));
    return Handle<T>(result);
}

static std::vector<double> column(const vxm_value *table, const char *name) {
    vxm_value_info info;
    check(vxm_value_describe(table, &info));
    std::vector<double> values(info.length);
    check(vxm_table_read(table, name, values.size(), values.data()));
    return values;
}

static void measure(const char *input, const char *output) {
    auto steps = make<vxm_pipeline>(vxm_pipeline_new, R"(
        voronoi_otsu spot_sigma=2um outline_sigma=0.8um save nuclei
        regionprops_table intensity_image=input properties=area,intensity_mean
    )");
    auto device = make<vxm_device>(vxm_device_best);
    auto table = make<vxm_value>(vxm_pipeline_run_file, steps.get(), input, device.get(), nullptr);
    auto labels = make<vxm_value>(vxm_value_saved, table.get(), "nuclei");
    check(vxm_file_write(output, labels.get()));

    auto areas = column(table.get(), "area"), means = column(table.get(), "intensity_mean");
    std::printf("%zu nuclei\narea,intensity_mean\n", areas.size());
    for (size_t row = 0; row < areas.size(); row++) {
        std::printf("%.12g,%.12g\n", areas[row], means[row]);
    }
}

int main(int count, char **words) try {
    if (count != 3) {
        throw std::runtime_error("usage: nuclei IMAGE LABELS");
    }
    measure(words[1], words[2]);
    return vxm_handle_count() == 0 ? 0 : 3;
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
