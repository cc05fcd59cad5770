//! Builds a user's kernel for the forms of its arguments.
//!
//! The best build has sizes as arguments and uses images where arrays are in them. The survey that
//! this rests on cannot see through macros, so the compiler has the last word: if it refuses, plainer
//! builds are tried. Errors are reported from the plainest, whose lines and columns are the user's.

use super::dialect::{self, Form, Style};
use super::outline::Outline;
use super::rewrite::{self, HIDDEN};
use super::survey::Survey;
use super::tokens::edited;
use super::types::{self, Type};
use super::{Text, report};
use crate::Device;
use crate::backend::Gpu;
use std::collections::HashMap;
use std::fmt::Write;
use std::sync::{Arc, Mutex};
use voxmill_base::{DType, Error, ErrorKind, Result, bail, error, lock};
use voxmill_driver::{BuildOptions, KernelLimits, Parameter, Program};

const PRELUDE: &str = include_str!("launch.cl");
/// These are floats wherever literals are. Without float64, OpenCL would not define them at all.
const MATH_CONSTANTS: &str =
    "E LOG2E LOG10E LN2 LN10 PI PI_2 PI_4 1_PI 2_PI 2_SQRTPI SQRT2 SQRT1_2";
/// Builds for particular sizes that are kept in memory; the disk has the rest.
const MAX_SIZED_BUILDS: usize = 64;

/// All of a call that decides its build, apart from sizes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Request {
    pub device: Device,
    pub forms: Vec<Form>,
    /// Whether a sampler argument makes a position's fraction matter.
    pub has_fractions: bool,
    pub interpolates: bool,
    /// Whether an axis is too long for `int`.
    pub is_huge: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Sizes {
    /// The hidden parameter has the launch's and the arrays' sizes.
    Passed,
    /// It has the launch's, and the arrays' are literals.
    Literal,
    /// There is no hidden parameter.
    Untouched,
}

#[derive(Clone, Copy, PartialEq)]
struct Plan {
    sizes: Sizes,
    images: bool,
    float_positions: bool,
}

/// A kernel that is ready to launch.
pub(super) struct Built {
    pub program: Program,
    /// Without the hidden one.
    pub parameters: Vec<(Parameter, Type)>,
    pub has_hidden: bool,
    /// Whether work-items beyond the global size return at once.
    pub has_guard: bool,
    pub limits: KernelLimits,
}

/// What has been found to work for a request.
struct Known {
    plan: Plan,
    /// The source after any repairs.
    source: String,
    /// By the arrays' sizes if they are literals, and else under no sizes.
    builds: HashMap<Vec<[usize; 3]>, Arc<Built>>,
}

#[derive(Default)]
pub(super) struct Builds(Mutex<HashMap<Request, Known>>);

struct Builder<'a> {
    gpu: Gpu,
    text: &'a Text,
    survey: &'a Survey,
    request: &'a Request,
    /// Each form's width, height and depth.
    sizes: &'a [[usize; 3]],
}

impl Builds {
    pub fn get(
        &self,
        gpu: Gpu,
        text: &Text,
        request: &Request,
        sizes: &[[usize; 3]],
    ) -> Result<Arc<Built>> {
        let builder = Builder { gpu, text, survey: &text.survey, request, sizes };
        let key =
            |plan: Plan| if plan.sizes == Sizes::Passed { Vec::new() } else { sizes.to_vec() };
        let mut all = lock(&self.0);
        if let Some(known) = all.get_mut(request) {
            if let Some(built) = known.builds.get(&key(known.plan)) {
                return Ok(built.clone());
            }
            let built =
                Arc::new(builder.build(&known.source, known.plan).map_err(|it| text.explain(it))?);
            if known.builds.len() >= MAX_SIZED_BUILDS {
                known.builds.clear();
            }
            known.builds.insert(key(known.plan), built.clone());
            return Ok(built);
        }
        let (plan, source, built) = builder.search().map_err(|failure| text.explain(failure))?;
        let built = Arc::new(built);
        all.insert(
            request.clone(),
            Known { plan, source, builds: [(key(plan), built.clone())].into() },
        );
        Ok(built)
    }
}

impl Builder<'_> {
    fn has_fractions(&self) -> bool {
        self.survey.is_dialect && (self.survey.has_fractions || self.request.has_fractions)
    }

    fn interpolates(&self) -> bool {
        self.survey.is_dialect && (self.survey.interpolates || self.request.interpolates)
    }

    fn search(&self) -> Result<(Plan, String, Built)> {
        let has_images = self.request.forms.iter().any(|form| form.image_dimensions.is_some());
        let sizes = if self.survey.has_includes { Sizes::Untouched } else { Sizes::Passed };
        let best = Plan { sizes, images: has_images, float_positions: self.has_fractions() };
        match self.build(&self.text.own_part, best) {
            Err(error) if error.kind() == ErrorKind::Build => {}
            outcome => return outcome.map(|built| (best, self.text.own_part.clone(), built)),
        }

        let plainest = Plan { sizes: Sizes::Untouched, images: false, ..best };
        let other_positions = Plan { float_positions: !best.float_positions, ..plainest };
        let is_about_positions = self.text.own_part.contains("POS_");
        let (plainest, (source, built)) = match self.repaired(plainest) {
            Ok(found) => (plainest, found),
            Err(error) if is_about_positions => {
                // Errors that only come from guessing the positions' type would hide the real one.
                let count = |error: &Error| {
                    error.build_log().map_or(0, |log| log.matches("error:").count())
                };
                let fewer = |other| std::cmp::min_by_key(error, other, count);
                (other_positions, self.repaired(other_positions).map_err(fewer)?)
            }
            Err(error) => return Err(error),
        };
        for sizes in [Sizes::Passed, Sizes::Literal, Sizes::Untouched] {
            for images in [true, false] {
                let plan = Plan { sizes, images, ..plainest };
                let is_new = plan != plainest && (plan != best || source != self.text.own_part);
                let is_possible = (has_images || !images)
                    && (sizes == Sizes::Untouched || !self.survey.has_includes);
                if is_new
                    && is_possible
                    && let Ok(better) = self.build(&source, plan)
                {
                    return Ok((plan, source, better));
                }
            }
        }
        Ok((plainest, source, built))
    }

    /// In a kernel that works in double, literals are double too, and OpenCL refuses to mix those
    /// with float vectors. They become floats in just the statements that it refuses.
    fn repaired(&self, plan: Plan) -> Result<(String, Built)> {
        let mut source = self.text.own_part.clone();
        loop {
            let error = match self.build(&source, plan) {
                Ok(built) => return Ok((source, built)),
                Err(error) => error,
            };
            let outline = Outline::new(&source);
            let edits: Vec<_> =
                report::diagnostics(error.build_log().unwrap_or_default(), &self.text.file)
                    .filter(|it| it.message.contains("'double'") && it.message.contains("vector"))
                    .flat_map(|it| rewrite::float_literals(&outline, it.offset_in(&source)))
                    .collect();
            if edits.is_empty() {
                return Err(error);
            }
            source = edited(&source, edits);
        }
    }

    fn build(&self, source: &str, plan: Plan) -> Result<Built> {
        let (name, outline) = (&self.text.name, Outline::new(source));
        let wants_guard = !self.survey.knows_group;
        let mut edits =
            if self.survey.is_dialect { rewrite::software_samplers(&outline) } else { Vec::new() };
        if plan.sizes != Sizes::Untouched {
            edits.extend(rewrite::thread_sizes(&outline, name, wants_guard));
            if !self.gpu.capabilities().images_in_helpers {
                edits.extend(rewrite::inlined_helpers(&outline));
            }
        }
        let works_in_double =
            self.survey.has_double || self.request.forms.iter().any(|it| it.stored() == DType::F64);
        let prelude =
            format!("{}#line 1 \"{}\"\n", self.prelude(plan, works_in_double), self.text.file);
        let whole = format!("{prelude}{}\n", edited(source, edits));
        let has_includes = self.survey.has_includes;
        let options =
            BuildOptions { signatures: true, float_literals: !works_in_double, has_includes };
        let relocated =
            |failure| report::relocated(failure, &self.text.file, prelude.lines().count());
        let program = self.gpu.build(&whole, options).map_err(relocated)?;

        let Some((_, parameters)) =
            program.signatures.iter().find(|signature| signature.0 == *name)
        else {
            let names: Vec<_> =
                program.signatures.iter().map(|signature| signature.0.as_str()).collect();
            bail!(
                Value,
                "the source has no kernel {name}; it has: {}",
                if names.is_empty() { "none".into() } else { names.join(", ") }
            );
        };
        let has_hidden = parameters.last().is_some_and(|last| last.name == HIDDEN);
        if plan.sizes != Sizes::Untouched && !has_hidden {
            return Err(error!(Build, "the kernel is defined by a macro"));
        }
        let parameters = parameters[..parameters.len() - usize::from(has_hidden)].to_vec();
        let types = types::resolve(
            self.gpu,
            &whole,
            BuildOptions { signatures: false, ..options },
            &parameters,
        )?;
        let mut parameters: Vec<_> = parameters.into_iter().zip(types).collect();
        if self.survey.is_dialect {
            // To the compiler, the dialect's samplers and their typedefs are all `uint`.
            let samplers = outline.names_of("sampler_t");
            for (parameter, kind) in &mut parameters {
                if samplers.contains(&parameter.type_name.as_str()) {
                    *kind = Type::SoftwareSampler;
                }
            }
        }
        if let Some(edits) = rewrite::spell_out_objects(&outline, name, &parameters)? {
            return self.build(&edited(source, edits), plan);
        }
        Ok(Built {
            limits: self.gpu.limits(&program, name)?,
            program,
            parameters,
            has_hidden,
            has_guard: has_hidden && wants_guard,
        })
    }

    fn prelude(&self, plan: Plan, works_in_double: bool) -> String {
        let (survey, forms) = (self.survey, &self.request.forms);
        let has_float64 = self.gpu.capabilities().float64;
        let mut text = format!(
            "#define VM_FLOAT64 {}\n#define VM_ARRAYS {}\n{PRELUDE}",
            u8::from(has_float64),
            forms.len()
        );
        for name in MATH_CONSTANTS.split(' ').filter(|_| !works_in_double) {
            let _ = writeln!(text, "#undef M_{name}\n#define M_{name} M_{name}_F");
        }
        if survey.is_dialect {
            let _ = write!(
                text,
                "#define vm_index {}\n#define VM_INTERPOLATES {}\n#define VM_IMAGE_READS {}\n{}",
                if self.request.is_huge { "long" } else { "int" },
                u8::from(self.interpolates()),
                u8::from(survey.has_image_reads),
                dialect::PRELUDE
            );
            if !survey.has_sampler {
                text += "__constant vm_sample sampler = CLK_ADDRESS_CLAMP_TO_EDGE;\n";
            }
            let style = Style {
                interpolates: self.interpolates(),
                float_positions: plan.float_positions,
                has_float64,
            };
            for (index, (form, sizes)) in forms.iter().zip(self.sizes).enumerate() {
                let size = |axis: usize| match plan.sizes {
                    Sizes::Passed => format!("((vm_index){HIDDEN}.arrays[{index}][{axis}])"),
                    _ => sizes[axis].to_string(),
                };
                let form = Form {
                    image_dimensions: form.image_dimensions.filter(|_| plan.images),
                    ..form.clone()
                };
                text += &form.macros(survey.usage(&form.name), [0, 1, 2].map(size), style);
            }
            for (name, usage) in &survey.usages {
                if usage.is_generic && forms.iter().all(|form| form.name != *name) {
                    let macros = Form::placeholder(name).macros(
                        *usage,
                        [1, 1, 1].map(|it| it.to_string()),
                        style,
                    );
                    text.extend(
                        macros
                            .split_inclusive('\n')
                            .filter(|line| !line.starts_with("#define USE_")),
                    );
                }
            }
        }
        text + &self.text.constants
    }
}
