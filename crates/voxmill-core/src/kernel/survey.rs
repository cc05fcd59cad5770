//! What a kernel's text says that it does, found once.

use super::outline::Outline;
use super::tokens::{closing, enclosing_call};

/// What the text does with one parameter.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Usage {
    /// It is declared as `IMAGE_<name>_TYPE`, so it can be a buffer or an image.
    pub is_generic: bool,
    /// It is read through the dialect.
    pub reads: bool,
    /// It is visibly written, in any way.
    pub writes: bool,
    /// It is used in some way other than through the dialect, such as by indexing.
    pub is_direct: bool,
    /// The suffix of a `read_image` or `write_image` function that takes it.
    pub image_call: Option<&'static str>,
}

pub(super) struct Survey {
    pub is_dialect: bool,
    pub has_includes: bool,
    pub has_double: bool,
    /// Whether a position's fraction can matter.
    pub has_fractions: bool,
    pub interpolates: bool,
    pub has_sampler: bool,
    pub has_image_reads: bool,
    /// Whether it can tell how full its work-group is.
    pub knows_group: bool,
    /// Whether it asks for the size of the launch, or for its group's place in it.
    pub knows_launch: bool,
    /// The parameters' names, if the kernel's own definition is in view.
    pub parameters: Vec<String>,
    /// Those and every name that the dialect's macros are used with.
    pub usages: Vec<(String, Usage)>,
}

/// Built-in functions that depend on how a launch is rounded or split, and their replacements.
pub(super) const LAUNCH_FUNCTIONS: [(&str, &str); 4] = [
    ("get_global_size", "VM_GLOBAL_SIZE"),
    ("get_num_groups", "VM_GROUP_COUNT"),
    ("get_group_id", "VM_GROUP_ID"),
    ("get_global_offset", "VM_GLOBAL_OFFSET"),
];

/// The array's name in a macro such as `IMAGE_src_TYPE`.
fn array_of(name: &str) -> Option<&str> {
    let forms = [
        ("IMAGE_SIZE_", "_WIDTH"),
        ("IMAGE_SIZE_", "_HEIGHT"),
        ("IMAGE_SIZE_", "_DEPTH"),
        ("IMAGE_", "_PIXEL_TYPE"),
        ("IMAGE_", "_TYPE"),
        ("CONVERT_", "_PIXEL_TYPE"),
        ("POS_", "_TYPE"),
        ("POS_", "_INSTANCE"),
        ("READ_", "_IMAGE"),
        ("WRITE_", "_IMAGE"),
    ];
    forms
        .iter()
        .find_map(|(start, end)| name.strip_prefix(start)?.strip_suffix(end))
        .filter(|it| !it.is_empty())
}

impl Survey {
    /// `constants` holds the definitions that come before the source.
    pub fn new(outline: &Outline, kernel: &str, constants: &str) -> Self {
        let constants = Outline::new(constants);
        let mentions =
            |test: &dyn Fn(&str) -> bool| outline.mentions(test) || constants.mentions(test);
        let own_macros: Vec<_> = outline
            .tokens
            .windows(2)
            .filter(|it| it[0].text == "define")
            .map(|it| it[1].text)
            .collect();
        let is_foreign = |name: &&str| !own_macros.contains(name);
        let texts = || outline.tokens.iter().map(|token| token.text).filter(is_foreign);

        let listed = outline
            .definition(kernel)
            .map(|function| outline.parameters(function))
            .unwrap_or_default();
        let parameters: Vec<_> =
            listed.iter().filter_map(|tokens| tokens.last()).map(|it| it.to_string()).collect();
        let mut arrays: Vec<_> = texts().filter_map(array_of).collect();
        let is_dialect = texts().any(|name| {
            let is_typed =
                array_of(name).is_some_and(|array| outline.mentions(|other| other == array));
            is_typed
                || matches!(
                    name,
                    "READ_IMAGE"
                        | "WRITE_IMAGE"
                        | "GET_IMAGE_WIDTH"
                        | "GET_IMAGE_HEIGHT"
                        | "GET_IMAGE_DEPTH"
                )
        });
        arrays.extend(parameters.iter().map(String::as_str));
        arrays.sort_unstable();
        arrays.dedup();
        let has_includes =
            outline.tokens.windows(2).any(|pair| (pair[0].text, pair[1].text) == ("#", "include"));
        let is_cooperative = |name: &str| {
            name.contains("barrier")
                || name.contains("work_group") && !name.starts_with("reqd")
                || name == "get_local_size"
        };
        Self {
            is_dialect,
            has_includes,
            has_double: has_includes || mentions(&is_double_type),
            has_fractions: mentions(&|name| {
                matches!(name, "CLK_FILTER_LINEAR" | "CLK_NORMALIZED_COORDS_TRUE")
            }),
            interpolates: mentions(&|name| name == "CLK_FILTER_LINEAR"),
            has_sampler: mentions(&|name| name == "sampler_t"),
            has_image_reads: mentions(&|name| name.starts_with("read_image")),
            knows_group: has_includes || mentions(&is_cooperative),
            knows_launch: has_includes
                || mentions(&|name| LAUNCH_FUNCTIONS.iter().any(|it| it.0 == name)),
            usages: arrays
                .into_iter()
                .map(|name| (name.to_owned(), usage_of(outline, name)))
                .collect(),
            parameters,
        }
    }

    pub fn usage(&self, name: &str) -> Usage {
        let unseen = Usage { is_direct: true, ..Usage::default() };
        self.usages.iter().find(|entry| entry.0 == name).map_or(unseen, |entry| entry.1)
    }
}

/// `double`, `double4`, `convert_double2_rte` and so on, but not a name such as `double_it`.
fn is_double_type(name: &str) -> bool {
    let converted = name.strip_prefix("convert_").or(name.strip_prefix("as_"));
    let name = converted.and_then(|rest| rest.split('_').next()).unwrap_or(name);
    name.strip_prefix("double").is_some_and(|lanes| lanes.bytes().all(|it| it.is_ascii_digit()))
}

fn usage_of(outline: &Outline, array: &str) -> Usage {
    let own_type = format!("IMAGE_{array}_TYPE");
    // Helpers may call it something else.
    let declared = outline.functions.iter().flat_map(|function| outline.parameters(function));
    let mut names: Vec<_> = declared
        .filter(|it| it.contains(&&*own_type))
        .filter_map(|it| it.last().copied())
        .collect();
    names.push(array);

    let mut usage =
        Usage { is_generic: outline.mentions(|name| name == own_type), ..Usage::default() };
    let mut is_used = false;
    for index in (0..outline.tokens.len()).filter(|&index| names.contains(&outline.text(index))) {
        if outline.functions.iter().any(|function| function.parameters.contains(&index)) {
            continue;
        }
        is_used = true;
        let is_alone = matches!(outline.text(index.wrapping_sub(1)), "(" | ",")
            && matches!(outline.text(index + 1), ")" | ",");
        let (callee, position) = enclosing_call(&outline.tokens, index).unwrap_or_default();
        let is_macro = |verb| {
            is_alone && position == 0 && callee.starts_with(verb) && callee.contains("IMAGE")
        };
        let is_handed_on = || {
            let helper = outline.definition(callee).map(|function| outline.parameters(function));
            is_alone
                && helper
                    .is_some_and(|it| it.get(position).is_some_and(|it| it.contains(&&*own_type)))
        };
        if is_macro("READ_") {
            usage.reads = true;
        } else if is_macro("WRITE_") {
            usage.writes = true;
        } else if !is_macro("GET_") && !is_handed_on() {
            usage.is_direct = true;
            usage.writes |= is_assigned(outline, index)
                || (callee.starts_with("atom") || callee.starts_with("write_image"))
                    && position == 0
                || callee.starts_with("vstore") && position == 2;
            let suffix = callee.strip_prefix("read_image").or(callee.strip_prefix("write_image"));
            let known = ["f", "i", "ui"]
                .into_iter()
                .find(|it| Some(*it) == suffix && is_alone && position == 0);
            usage.image_call = usage.image_call.or(known);
        }
    }
    usage.is_direct |= !is_used;
    usage
}

/// Whether `name[...]`, or a member of it, is on the left of an assignment.
fn is_assigned(outline: &Outline, name: usize) -> bool {
    let mut next = name + 1;
    let is_dereferenced = outline.text(name.wrapping_sub(1)) == "*"
        && matches!(outline.text(name.wrapping_sub(2)), ";" | "{" | "}" | ")");
    if outline.text(next) != "[" && !is_dereferenced {
        return false;
    }
    while let Some(last) = match outline.text(next) {
        "[" => closing(&outline.tokens, next),
        "." => Some(next + 1),
        _ => None,
    } {
        next = last + 1;
    }
    match [0, 1, 2].map(|ahead| outline.text(next + ahead)) {
        ["=", second, _] => second != "=",
        ["+" | "-" | "*" | "/" | "%" | "&" | "|" | "^", "=", _] | ["+", "+", _] | ["-", "-", _] => {
            true
        }
        [first @ ("<" | ">"), second, "="] => first == second,
        _ => false,
    }
}
