//! Runs kernels on the first AMD GPU, through a HIP runtime that is loaded at run time.
#![expect(unsafe_code, reason = "the runtime has a C interface")]

use crate::hardware::Job;
use libloading::Library;
use std::ffi::{CString, c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;

type Handle = *mut c_void;

pub struct Gpu(Library);

/// Calls a function of the runtime with arguments of the C types given, and returns on an error.
macro_rules! hip {
    ($gpu:expr, $name:ident($($argument:expr => $type:ty),*)) => {{
        // SAFETY: each use gives the types of the runtime's header, and pointers that are valid during the call.
        let status = unsafe {
            let function = $gpu.0.get::<unsafe extern "C" fn($($type),*) -> c_int>(stringify!($name).as_bytes());
            function.map_err(|error| error.to_string())?($($argument),*)
        };
        if status != 0 {
            return Err(format!("{} gave error {status}", stringify!($name)));
        }
    }};
}

impl Gpu {
    pub fn open() -> Result<Self, String> {
        // SAFETY: loading the runtime runs only its own initialisers.
        let gpu = Self(unsafe { Library::new("libamdhip64.so") }.map_err(|_| "libamdhip64.so cannot be loaded")?);
        hip!(gpu, hipInit(0 => c_uint));
        Ok(gpu)
    }

    /// Gives the buffer as the launch leaves it.
    pub fn run(&self, job: &Job) -> Result<Vec<u8>, String> {
        let (mut module, mut kernel, mut address) = (null_mut(), null_mut(), 0u64);
        let (name, mut buffer) = (CString::new(job.kernel).unwrap(), job.buffer.clone());
        hip!(self, hipModuleLoadData(&mut module => *mut Handle, job.code.as_ptr() => *const u8));
        hip!(self, hipModuleGetFunction(&mut kernel => *mut Handle, module => Handle, name.as_ptr() => *const c_char));
        hip!(self, hipMalloc(&mut address => *mut u64, buffer.len() => usize));
        hip!(self, hipMemcpyHtoD(address => u64, buffer.as_ptr() => *const u8, buffer.len() => usize));
        let arguments = job.arguments(address);
        let pointers: Vec<*const u64> = arguments.iter().map(std::ptr::from_ref).collect();
        hip!(self, hipModuleLaunchKernel(
            kernel => Handle, job.groups => c_uint, 1 => c_uint, 1 => c_uint, job.work_items => c_uint, 1 => c_uint, 1 => c_uint,
            1024 => c_uint, null_mut() => Handle, pointers.as_ptr() => *const *const u64, null_mut() => *mut Handle
        ));
        hip!(self, hipDeviceSynchronize());
        hip!(self, hipMemcpyDtoH(buffer.as_mut_ptr() => *mut u8, address => u64, buffer.len() => usize));
        hip!(self, hipFree(address => u64));
        hip!(self, hipModuleUnload(module => Handle));
        Ok(buffer)
    }
}
