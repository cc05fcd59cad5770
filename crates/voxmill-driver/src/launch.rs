//! Queuing kernels.

use crate::handle::{Handle, Raw};
use crate::status::{Status, unwrapped};
use crate::{Buffer, Context, Image, Program, Sampler};
use bytemuck::NoUninit;
use cl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, create_command_queue, release_command_queue};
use cl3::event::{
    CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_START, get_event_profiling_info, wait_for_events,
};
use cl3::kernel::*;
use std::collections::HashMap;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;
use std::time::Duration;
use voxmill_base::{Result, lock};

/// One argument of a kernel.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    /// A `__global` or `__constant` pointer.
    Buffer(&'a Buffer),
    /// An image.
    Image(&'a Image),
    /// A scalar, vector or struct, as its bytes.
    Value(&'a [u8]),
    /// So many bytes of local memory.
    Local(usize),
    /// A hardware sampler.
    Sampler(Sampler),
}

impl<'a> From<&'a Buffer> for Argument<'a> {
    fn from(buffer: &'a Buffer) -> Self {
        Self::Buffer(buffer)
    }
}

impl<'a, T: NoUninit> From<&'a T> for Argument<'a> {
    fn from(value: &'a T) -> Self {
        Self::Value(bytemuck::bytes_of(value))
    }
}

/// The work-items of one launch, in OpenCL's order: x first.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    /// 1, 2 or 3.
    pub dimensions: usize,
    /// The first item's id.
    pub offset: [usize; 3],
    /// The number of items.
    pub size: [usize; 3],
    /// A work-group's size, which divides it; or the driver's choice.
    pub group: Option<[usize; 3]>,
}

/// What a built kernel allows.
#[derive(Clone, Copy, Debug)]
pub struct KernelLimits {
    /// Work-items in its largest group.
    pub max_group: usize,
    /// The group size that its source demands, x first.
    pub required_group: Option<[usize; 3]>,
    /// Bytes of local memory that it declares itself.
    pub local_bytes: u64,
}

impl Context {
    /// Queues a kernel that takes at most `longest`, if that is known. The caller answers for it
    /// staying inside its buffers.
    pub fn launch(
        &self,
        program: &Program,
        name: &str,
        arguments: &[Argument],
        range: &Range,
        longest: Option<Duration>,
    ) -> Result<()> {
        static IS_TRACING: LazyLock<bool> =
            LazyLock::new(|| std::env::var_os("VOXMILL_TRACE").is_some());
        if *IS_TRACING {
            return self
                .time(program, name, arguments, range)
                .map(|time| eprintln!("voxmill: {name}: {time:?}"));
        }
        self.enqueue(self.queue()?, program, name, arguments, range, None)?;
        self.launched(longest.unwrap_or(Duration::from_secs(1)))
    }

    /// Runs a kernel after all queued work, waits for it, and gives its time by the device's clock.
    pub fn time(
        &self,
        program: &Program,
        name: &str,
        arguments: &[Argument],
        range: &Range,
    ) -> Result<Duration> {
        const ACTION: &str = "timing a kernel";
        self.finish()?;
        // Profiling slows every command of a queue, so it has a queue of its own.
        let mut slot = lock(&self.profiling_queue);
        let queue = match &*slot {
            Some(queue) => queue,
            None => {
                let (context, device) = (self.context.raw(), self.adapter.id());
                // SAFETY: the device belongs to the context.
                let queue =
                    unsafe { create_command_queue(context, device, CL_QUEUE_PROFILING_ENABLE) };
                slot.insert(Handle::new(queue.when(ACTION)?, release_command_queue))
            }
        };
        let mut event = null_mut();
        self.enqueue(queue.raw(), program, name, arguments, range, Some(&mut event))?;
        if event.is_null() {
            return Ok(Duration::ZERO);
        }
        let event = Handle::event(event);
        wait_for_events(&[event.raw()]).when(ACTION)?;
        let clock =
            |moment| get_event_profiling_info(event.raw(), moment).map(u64::from).when(ACTION);
        Ok(Duration::from_nanos(
            clock(CL_PROFILING_COMMAND_END)?.saturating_sub(clock(CL_PROFILING_COMMAND_START)?),
        ))
    }

    /// What a kernel allows. Ask before its first launch, since local arguments count from then on.
    pub fn limits(&self, program: &Program, name: &str) -> Result<KernelLimits> {
        self.queue()?;
        let mut kernels = lock(&program.kernels);
        let kernel = kernel_named(&mut kernels, program, name)?;
        let info = |what| {
            get_kernel_work_group_info(kernel, self.adapter.id(), what)
                .when("reading a kernel's limits")
        };
        let required =
            <[usize; 3]>::try_from(Vec::<usize>::from(info(CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?));
        Ok(KernelLimits {
            max_group: usize::from(info(CL_KERNEL_WORK_GROUP_SIZE)?),
            required_group: required.ok().filter(|group| group[0] > 0),
            local_bytes: info(CL_KERNEL_LOCAL_MEM_SIZE)?.into(),
        })
    }

    fn enqueue(
        &self,
        queue: Raw,
        program: &Program,
        name: &str,
        arguments: &[Argument],
        range: &Range,
        event: Option<&mut Raw>,
    ) -> Result<()> {
        if range.size.contains(&0) {
            return Ok(());
        }
        let mut kernels = lock(&program.kernels);
        let kernel = kernel_named(&mut kernels, program, name)?;
        for (index, argument) in (0..).zip(arguments) {
            let set = |size, value: *const u8| {
                // SAFETY: the value is valid for the size stated, or null for local memory, and is
                // copied before the call returns.
                let status = unsafe { set_kernel_arg(kernel, index, size, value.cast()) };
                status
                    .or_else(|code| Err(code).when(&format!("setting argument {index} of {name}")))
            };
            let set_object = |object: Raw| set(size_of::<Raw>(), (&raw const object).cast());
            match *argument {
                Argument::Buffer(buffer) => set_object(buffer.raw()),
                Argument::Image(image) => set_object(image.raw()),
                Argument::Sampler(sampler) => set_object(self.sampler(sampler)?),
                Argument::Value(bytes) => set(bytes.len(), bytes.as_ptr()),
                Argument::Local(bytes) => set(bytes, null()),
            }?;
        }
        let (offset, size) = (range.offset.as_ptr(), range.size.as_ptr());
        let (dimensions, group) =
            (range.dimensions.min(3) as u32, range.group.as_ref().map_or(null(), |it| it.as_ptr()));
        let event = event.map_or(null_mut(), std::ptr::from_mut);
        // Each size holds three numbers, and the lock keeps other threads from changing the arguments.
        let status = unwrapped(|cl| {
            cl.clEnqueueNDRangeKernel(
                queue,
                kernel,
                dimensions,
                offset,
                size,
                group,
                0,
                null(),
                event,
            )
        });
        status.or_else(|code| Err(code).when(&format!("launching {name}")))
    }
}

fn kernel_named(
    kernels: &mut HashMap<String, Handle>,
    program: &Program,
    name: &str,
) -> Result<Raw> {
    if let Some(kernel) = kernels.get(name) {
        return Ok(kernel.raw());
    }
    Ok(kernels.entry(name.to_owned()).or_insert(program.new_kernel(name)?).raw())
}
