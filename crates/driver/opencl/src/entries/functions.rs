//! Every function, with its parameters and its body.

use super::export::{self, entry, functions};
use crate::abi::*;
use crate::calls::*;

fn function(name: In<u8>) -> Result<Address> {
    Ok(name.text().map_or(0, |name| function_named(&name)))
}

fn function_of(platform: Handle<Platform>, name: In<u8>) -> Result<Address> {
    if platform == Handle::of(0) { function(name) } else { Ok(0) }
}

functions! {
    status clGetPlatformIDs(
        num_entries: u32, platforms: Out<Handle<Platform>>, num_platforms: Out<u32>
    ) = platform::list;
    status clIcdGetPlatformIDsKHR(
        num_entries: u32, platforms: Out<Handle<Platform>>, num_platforms: Out<u32>
    ) = platform::list;
    query clGetPlatformInfo(platform: Handle<Platform>, param_name: u32) = platform::info;
    plain clGetExtensionFunctionAddress(func_name: In<u8>) -> Address = function;
    plain clGetExtensionFunctionAddressForPlatform(
        platform: Handle<Platform>, func_name: In<u8>
    ) -> Address = function_of;
    status clUnloadCompiler() = || Ok(());
    status clUnloadPlatformCompiler(platform: Handle<Platform>) = platform::check;

    status clGetDeviceIDs(
        platform: Handle<Platform>, device_type: u64, num_entries: u32, devices: Out<Handle<Device>>,
        num_devices: Out<u32>
    ) = device::list;
    query clGetDeviceInfo(device: Handle<Device>, param_name: u32) = device_info::info;
    status clCreateSubDevices(
        in_device: Handle<Device>, properties: In<u64>, num_devices: u32, out_devices: Out<Handle<Device>>,
        num_devices_ret: Out<u32>
    ) = device::partition;
    status clRetainDevice(device: Handle<Device>) = device::check;
    status clReleaseDevice(device: Handle<Device>) = device::check;
    status clGetDeviceAndHostTimer(
        device: Handle<Device>, device_timestamp: Out<u64>, host_timestamp: Out<u64>
    ) = device::both_timers;
    status clGetHostTimer(device: Handle<Device>, host_timestamp: Out<u64>) = device::host_timer;

    create clCreateContext(
        properties: In<u64>, num_devices: u32, devices: In<Handle<Device>>, pfn_notify: Address, user_data: Address
    ) -> Handle<Context> = context::create;
    create clCreateContextFromType(
        properties: In<u64>, device_type: u64, pfn_notify: Address, user_data: Address
    ) -> Handle<Context> = context::create_from_type;
    status clRetainContext(context: Handle<Context>) = Handle::retain;
    status clReleaseContext(context: Handle<Context>) = Handle::release;
    query clGetContextInfo(context: Handle<Context>, param_name: u32) = context::info;
    status clSetContextDestructorCallback(
        context: Handle<Context>, pfn_notify: Notify<Context>, user_data: Address
    ) = context::on_destruction;

    create clCreateCommandQueue(
        context: Handle<Context>, device: Handle<Device>, properties: u64
    ) -> Handle<Queue> = queue::create;
    create clCreateCommandQueueWithProperties(
        context: Handle<Context>, device: Handle<Device>, properties: In<u64>
    ) -> Handle<Queue> = queue::create_with_properties;
    create clCreateCommandQueueWithPropertiesKHR(
        context: Handle<Context>, device: Handle<Device>, properties: In<u64>
    ) -> Handle<Queue> = queue::create_with_properties;
    status clRetainCommandQueue(command_queue: Handle<Queue>) = Handle::retain;
    status clReleaseCommandQueue(command_queue: Handle<Queue>) = Handle::release;
    query clGetCommandQueueInfo(command_queue: Handle<Queue>, param_name: u32) = queue::info;
    status clFlush(command_queue: Handle<Queue>) = queue::flush;
    status clFinish(command_queue: Handle<Queue>) = queue::finish;
    status clEnqueueMarker(command_queue: Handle<Queue>, event: Out<Handle<Event>>) = submission::marker;
    status clEnqueueBarrier(command_queue: Handle<Queue>) = submission::barrier;
    status clEnqueueWaitForEvents(
        command_queue: Handle<Queue>, num_events: u32, event_list: In<Handle<Event>>
    ) = submission::wait_for_events;
    enqueue clEnqueueMarkerWithWaitList(command_queue: Handle<Queue>) = submission::marker_after;
    enqueue clEnqueueBarrierWithWaitList(command_queue: Handle<Queue>) = submission::barrier_after;

    create clCreateUserEvent(context: Handle<Context>) -> Handle<Event> = event::create;
    status clSetUserEventStatus(event: Handle<Event>, execution_status: i32) = event::set_status;
    status clRetainEvent(event: Handle<Event>) = Handle::retain;
    status clReleaseEvent(event: Handle<Event>) = Handle::release;
    status clWaitForEvents(num_events: u32, event_list: In<Handle<Event>>) = event::wait;
    query clGetEventInfo(event: Handle<Event>, param_name: u32) = event::info;
    query clGetEventProfilingInfo(event: Handle<Event>, param_name: u32) = event::profiling_info;
    status clSetEventCallback(
        event: Handle<Event>, command_exec_callback_type: i32, pfn_notify: NotifyStatus, user_data: Address
    ) = event::on_status;

    create clCreateBuffer(
        context: Handle<Context>, flags: u64, size: usize, host_ptr: Address
    ) -> Handle<Memory> = memory::create;
    create clCreateBufferWithProperties(
        context: Handle<Context>, properties: In<u64>, flags: u64, size: usize, host_ptr: Address
    ) -> Handle<Memory> = memory::create_with_properties;
    create clCreateBufferWithPropertiesINTEL(
        context: Handle<Context>, properties: In<u64>, flags: u64, size: usize, host_ptr: Address
    ) -> Handle<Memory> = memory::create_with_properties;
    create clCreateSubBuffer(
        buffer: Handle<Memory>, flags: u64, buffer_create_type: u32, buffer_create_info: In<u8>
    ) -> Handle<Memory> = memory::create_sub_buffer;
    status clRetainMemObject(memobj: Handle<Memory>) = Handle::retain;
    status clReleaseMemObject(memobj: Handle<Memory>) = Handle::release;
    query clGetMemObjectInfo(memobj: Handle<Memory>, param_name: u32) = memory::info;
    status clSetMemObjectDestructorCallback(
        memobj: Handle<Memory>, pfn_notify: Notify<Memory>, user_data: Address
    ) = memory::on_destruction;
    enqueue clEnqueueMigrateMemObjects(
        command_queue: Handle<Queue>, num_mem_objects: u32, mem_objects: In<Handle<Memory>>, flags: u64
    ) = transfer::migrate;
    enqueue clEnqueueReadBuffer(
        command_queue: Handle<Queue>, buffer: Handle<Memory>, blocking_read: u32, offset: usize, size: usize,
        ptr: Address
    ) = transfer::read;
    enqueue clEnqueueWriteBuffer(
        command_queue: Handle<Queue>, buffer: Handle<Memory>, blocking_write: u32, offset: usize, size: usize,
        ptr: Address
    ) = transfer::write;
    enqueue clEnqueueCopyBuffer(
        command_queue: Handle<Queue>, src_buffer: Handle<Memory>, dst_buffer: Handle<Memory>, src_offset: usize,
        dst_offset: usize, size: usize
    ) = transfer::copy;
    enqueue clEnqueueReadBufferRect(
        command_queue: Handle<Queue>, buffer: Handle<Memory>, blocking_read: u32, buffer_origin: In<usize>,
        host_origin: In<usize>, region: In<usize>, buffer_row_pitch: usize, buffer_slice_pitch: usize,
        host_row_pitch: usize, host_slice_pitch: usize, ptr: Address
    ) = transfer::read_rectangle;
    enqueue clEnqueueWriteBufferRect(
        command_queue: Handle<Queue>, buffer: Handle<Memory>, blocking_write: u32, buffer_origin: In<usize>,
        host_origin: In<usize>, region: In<usize>, buffer_row_pitch: usize, buffer_slice_pitch: usize,
        host_row_pitch: usize, host_slice_pitch: usize, ptr: Address
    ) = transfer::write_rectangle;
    enqueue clEnqueueCopyBufferRect(
        command_queue: Handle<Queue>, src_buffer: Handle<Memory>, dst_buffer: Handle<Memory>, src_origin: In<usize>,
        dst_origin: In<usize>, region: In<usize>, src_row_pitch: usize, src_slice_pitch: usize, dst_row_pitch: usize,
        dst_slice_pitch: usize
    ) = transfer::copy_rectangle;
    enqueue clEnqueueFillBuffer(
        command_queue: Handle<Queue>, buffer: Handle<Memory>, pattern: In<u8>, pattern_size: usize, offset: usize,
        size: usize
    ) = transfer::fill;
    map clEnqueueMapBuffer(
        command_queue: Handle<Queue>, buffer: Handle<Memory>, blocking_map: u32, map_flags: u64, offset: usize,
        size: usize
    ) -> Address = mapping::map_buffer;
    enqueue clEnqueueUnmapMemObject(
        command_queue: Handle<Queue>, memobj: Handle<Memory>, mapped_ptr: Address
    ) = mapping::unmap;

    plain clSVMAlloc(context: Handle<Context>, flags: u64, size: usize, alignment: u32) -> Address = shared::svm_alloc;
    plain clSVMFree(context: Handle<Context>, svm_pointer: Address) -> () = shared::svm_free;
    enqueue clEnqueueSVMFree(
        command_queue: Handle<Queue>, num_svm_pointers: u32, svm_pointers: In<Address>, pfn_free_func: FreePointers,
        user_data: Address
    ) = shared::enqueue_svm_free;
    enqueue clEnqueueSVMMemcpy(
        command_queue: Handle<Queue>, blocking_copy: u32, dst_ptr: Address, src_ptr: Address, size: usize
    ) = shared::svm_copy;
    enqueue clEnqueueSVMMemFill(
        command_queue: Handle<Queue>, svm_ptr: Address, pattern: In<u8>, pattern_size: usize, size: usize
    ) = shared::svm_fill;
    enqueue clEnqueueSVMMap(
        command_queue: Handle<Queue>, blocking_map: u32, flags: u64, svm_ptr: Address, size: usize
    ) = shared::svm_map;
    enqueue clEnqueueSVMUnmap(command_queue: Handle<Queue>, svm_ptr: Address) = shared::svm_unmap;
    enqueue clEnqueueSVMMigrateMem(
        command_queue: Handle<Queue>, num_svm_pointers: u32, svm_pointers: In<Address>, sizes: In<usize>, flags: u64
    ) = shared::svm_migrate;
    create clHostMemAllocINTEL(
        context: Handle<Context>, properties: In<u64>, size: usize, alignment: u32
    ) -> Address = shared::alloc_host;
    create clDeviceMemAllocINTEL(
        context: Handle<Context>, device: Handle<Device>, properties: In<u64>, size: usize, alignment: u32
    ) -> Address = shared::alloc_device;
    create clSharedMemAllocINTEL(
        context: Handle<Context>, device: Handle<Device>, properties: In<u64>, size: usize, alignment: u32
    ) -> Address = shared::alloc_shared;
    status clMemFreeINTEL(context: Handle<Context>, ptr: Address) = shared::free;
    status clMemBlockingFreeINTEL(context: Handle<Context>, ptr: Address) = shared::blocking_free;
    query clGetMemAllocInfoINTEL(context: Handle<Context>, ptr: Address, param_name: u32) = shared::info;
    enqueue clEnqueueMemcpyINTEL(
        command_queue: Handle<Queue>, blocking: u32, dst_ptr: Address, src_ptr: Address, size: usize
    ) = shared::copy;
    enqueue clEnqueueMemFillINTEL(
        command_queue: Handle<Queue>, dst_ptr: Address, pattern: In<u8>, pattern_size: usize, size: usize
    ) = shared::fill;
    enqueue clEnqueueMemsetINTEL(command_queue: Handle<Queue>, dst_ptr: Address, value: i32, size: usize) = shared::set;
    enqueue clEnqueueMigrateMemINTEL(
        command_queue: Handle<Queue>, ptr: Address, size: usize, flags: u64
    ) = shared::migrate;
    enqueue clEnqueueMemAdviseINTEL(
        command_queue: Handle<Queue>, ptr: Address, size: usize, advice: u32
    ) = shared::advise;

    create clCreateProgramWithSource(
        context: Handle<Context>, count: u32, strings: In<In<u8>>, lengths: In<usize>
    ) -> Handle<Program> = program::from_source;
    create clCreateProgramWithIL(
        context: Handle<Context>, il: In<u8>, length: usize
    ) -> Handle<Program> = program::from_spirv;
    create clCreateProgramWithILKHR(
        context: Handle<Context>, il: In<u8>, length: usize
    ) -> Handle<Program> = program::from_spirv;
    create clCreateProgramWithBinary(
        context: Handle<Context>, num_devices: u32, device_list: In<Handle<Device>>, lengths: In<usize>,
        binaries: In<In<u8>>, binary_status: Out<i32>
    ) -> Handle<Program> = program::from_binaries;
    create clCreateProgramWithBuiltInKernels(
        context: Handle<Context>, num_devices: u32, device_list: In<Handle<Device>>, kernel_names: In<u8>
    ) -> Handle<Program> = program::from_built_in_kernels;
    status clRetainProgram(program: Handle<Program>) = Handle::retain;
    status clReleaseProgram(program: Handle<Program>) = Handle::release;
    status clSetProgramSpecializationConstant(
        program: Handle<Program>, spec_id: u32, spec_size: usize, spec_value: In<u8>
    ) = program::specialize;
    query clGetProgramInfo(program: Handle<Program>, param_name: u32) = program::info;
    query clGetProgramBuildInfo(
        program: Handle<Program>, device: Handle<Device>, param_name: u32
    ) = program::build_info;
    status clBuildProgram(
        program: Handle<Program>, num_devices: u32, device_list: In<Handle<Device>>, options: In<u8>,
        pfn_notify: Notify<Program>, user_data: Address
    ) = build::build;
    status clCompileProgram(
        program: Handle<Program>, num_devices: u32, device_list: In<Handle<Device>>, options: In<u8>,
        num_input_headers: u32, input_headers: In<Handle<Program>>, header_include_names: In<In<u8>>,
        pfn_notify: Notify<Program>, user_data: Address
    ) = build::compile;
    plain clLinkProgram(
        context: Handle<Context>, num_devices: u32, device_list: In<Handle<Device>>, options: In<u8>,
        num_input_programs: u32, input_programs: In<Handle<Program>>, pfn_notify: Notify<Program>, user_data: Address,
        errcode_ret: Out<Code>
    ) -> Handle<Program> = build::link;
    status clGetDeviceGlobalVariablePointerINTEL(
        device: Handle<Device>, program: Handle<Program>, name: In<u8>, size_ret: Out<u64>, pointer_ret: Out<u64>
    ) = variable::address;
    enqueue clEnqueueReadGlobalVariableINTEL(
        command_queue: Handle<Queue>, program: Handle<Program>, name: In<u8>, blocking: u32, size: u64, offset: u64,
        ptr: Address
    ) = variable::read;
    enqueue clEnqueueWriteGlobalVariableINTEL(
        command_queue: Handle<Queue>, program: Handle<Program>, name: In<u8>, blocking: u32, size: u64, offset: u64,
        ptr: Address
    ) = variable::write;

    create clCreateKernel(program: Handle<Program>, kernel_name: In<u8>) -> Handle<Kernel> = kernel::create;
    status clCreateKernelsInProgram(
        program: Handle<Program>, num_kernels: u32, kernels: Out<Handle<Kernel>>, num_kernels_ret: Out<u32>
    ) = kernel::create_all;
    create clCloneKernel(source_kernel: Handle<Kernel>) -> Handle<Kernel> = kernel::duplicate;
    status clRetainKernel(kernel: Handle<Kernel>) = Handle::retain;
    status clReleaseKernel(kernel: Handle<Kernel>) = Handle::release;
    query clGetKernelInfo(kernel: Handle<Kernel>, param_name: u32) = kernel::info;
    query clGetKernelArgInfo(kernel: Handle<Kernel>, arg_indx: u32, param_name: u32) = kernel::argument_info;
    query clGetKernelWorkGroupInfo(
        kernel: Handle<Kernel>, device: Handle<Device>, param_name: u32
    ) = kernel::work_group_info;
    query clGetKernelSubGroupInfo(
        kernel: Handle<Kernel>, device: Handle<Device>, param_name: u32, input_value_size: usize, input_value: In<u8>
    ) = kernel::sub_group_info;
    status clGetKernelSuggestedLocalWorkSizeKHR(
        command_queue: Handle<Queue>, kernel: Handle<Kernel>, work_dim: u32, global_work_offset: In<usize>,
        global_work_size: In<usize>, suggested_local_work_size: Out<usize>
    ) = launch::suggest_group_size;
    query clGetKernelSubGroupInfoKHR(
        in_kernel: Handle<Kernel>, in_device: Handle<Device>, param_name: u32, input_value_size: usize,
        input_value: In<u8>
    ) = kernel::sub_group_info;
    status clSetKernelArg(
        kernel: Handle<Kernel>, arg_index: u32, arg_size: usize, arg_value: In<u8>
    ) = launch::set_argument;
    status clSetKernelArgSVMPointer(kernel: Handle<Kernel>, arg_index: u32, arg_value: Address) = launch::set_pointer;
    status clSetKernelArgMemPointerINTEL(
        kernel: Handle<Kernel>, arg_index: u32, arg_value: Address
    ) = launch::set_pointer;
    status clSetKernelExecInfo(
        kernel: Handle<Kernel>, param_name: u32, param_value_size: usize, param_value: In<u8>
    ) = indirect::set_execution_info;
    enqueue clEnqueueNDRangeKernel(
        command_queue: Handle<Queue>, kernel: Handle<Kernel>, work_dim: u32, global_work_offset: In<usize>,
        global_work_size: In<usize>, local_work_size: In<usize>
    ) = launch::range;
    enqueue clEnqueueTask(command_queue: Handle<Queue>, kernel: Handle<Kernel>) = launch::task;

    status clGetSupportedImageFormats(
        context: Handle<Context>, flags: u64, image_type: u32, num_entries: u32, image_formats: Out<ImageFormat>,
        num_image_formats: Out<u32>
    ) = image::formats;
    create clCreateImage(
        context: Handle<Context>, flags: u64, image_format: In<ImageFormat>, image_desc: In<ImageDesc>,
        host_ptr: Address
    ) -> Handle<Memory> = image::create;
    create clCreateImageWithProperties(
        context: Handle<Context>, properties: In<u64>, flags: u64, image_format: In<ImageFormat>,
        image_desc: In<ImageDesc>, host_ptr: Address
    ) -> Handle<Memory> = image::create_with_properties;
    create clCreateImage2D(
        context: Handle<Context>, flags: u64, image_format: In<ImageFormat>, image_width: usize, image_height: usize,
        image_row_pitch: usize, host_ptr: Address
    ) -> Handle<Memory> = image::create_2d;
    create clCreateImage3D(
        context: Handle<Context>, flags: u64, image_format: In<ImageFormat>, image_width: usize, image_height: usize,
        image_depth: usize, image_row_pitch: usize, image_slice_pitch: usize, host_ptr: Address
    ) -> Handle<Memory> = image::create_3d;
    query clGetImageInfo(image: Handle<Memory>, param_name: u32) = image::info;
    enqueue clEnqueueReadImage(
        command_queue: Handle<Queue>, image: Handle<Memory>, blocking_read: u32, origin: In<usize>, region: In<usize>,
        row_pitch: usize, slice_pitch: usize, ptr: Address
    ) = image_transfer::read;
    enqueue clEnqueueWriteImage(
        command_queue: Handle<Queue>, image: Handle<Memory>, blocking_write: u32, origin: In<usize>, region: In<usize>,
        input_row_pitch: usize, input_slice_pitch: usize, ptr: Address
    ) = image_transfer::write;
    enqueue clEnqueueCopyImage(
        command_queue: Handle<Queue>, src_image: Handle<Memory>, dst_image: Handle<Memory>, src_origin: In<usize>,
        dst_origin: In<usize>, region: In<usize>
    ) = image_transfer::copy;
    enqueue clEnqueueCopyImageToBuffer(
        command_queue: Handle<Queue>, src_image: Handle<Memory>, dst_buffer: Handle<Memory>, src_origin: In<usize>,
        region: In<usize>, dst_offset: usize
    ) = image_transfer::copy_to_buffer;
    enqueue clEnqueueCopyBufferToImage(
        command_queue: Handle<Queue>, src_buffer: Handle<Memory>, dst_image: Handle<Memory>, src_offset: usize,
        dst_origin: In<usize>, region: In<usize>
    ) = image_transfer::copy_from_buffer;
    enqueue clEnqueueFillImage(
        command_queue: Handle<Queue>, image: Handle<Memory>, fill_color: In<u8>, origin: In<usize>, region: In<usize>
    ) = image_transfer::fill;
    map clEnqueueMapImage(
        command_queue: Handle<Queue>, image: Handle<Memory>, blocking_map: u32, map_flags: u64, origin: In<usize>,
        region: In<usize>, image_row_pitch: Out<usize>, image_slice_pitch: Out<usize>
    ) -> Address = image_transfer::map;
    create clCreateSampler(
        context: Handle<Context>, normalized_coords: u32, addressing_mode: u32, filter_mode: u32
    ) -> Handle<Sampler> = sampler::create;
    create clCreateSamplerWithProperties(
        context: Handle<Context>, sampler_properties: In<u64>
    ) -> Handle<Sampler> = sampler::create_with_properties;
    status clRetainSampler(sampler: Handle<Sampler>) = Handle::retain;
    status clReleaseSampler(sampler: Handle<Sampler>) = Handle::release;
    query clGetSamplerInfo(sampler: Handle<Sampler>, param_name: u32) = sampler::info;

    status clSetCommandQueueProperty(
        command_queue: Handle<Queue>, properties: u64, enable: u32, old_properties: Out<u64>
    ) = |_, _, _, _| absent("changing a queue's properties");
    status clSetDefaultDeviceCommandQueue(
        context: Handle<Context>, device: Handle<Device>, command_queue: Handle<Queue>
    ) = |_, _, _| absent("queues on the device");
    status clSetProgramReleaseCallback(
        program: Handle<Program>, pfn_notify: Notify<Program>, user_data: Address
    ) = |_, _, _| absent("destructors of program variables");
    enqueue clEnqueueNativeKernel(
        command_queue: Handle<Queue>, user_func: Address, args: Address, cb_args: usize, num_mem_objects: u32,
        mem_list: In<Handle<Memory>>, args_mem_loc: In<Address>
    ) = |_, _, _, _, _, _, _, _| absent("native kernels");
    create clCreatePipe(
        context: Handle<Context>, flags: u64, pipe_packet_size: u32, pipe_max_packets: u32, properties: In<u64>
    ) -> Handle<Memory> = |_, _, _, _, _| absent("pipes");
    query clGetPipeInfo(pipe: Handle<Memory>, param_name: u32) = |_, _| Err::<Info, _>(CL_INVALID_MEM_OBJECT.lacking("pipes"));
    create clCreateFromGLBuffer(
        context: Handle<Context>, flags: u64, bufobj: u32
    ) -> Handle<Memory> = |_, _, _| absent("sharing with OpenGL");
    create clCreateFromGLTexture(
        context: Handle<Context>, flags: u64, target: u32, miplevel: u32, texture: u32
    ) -> Handle<Memory> = |_, _, _, _, _| absent("sharing with OpenGL");
    create clCreateFromGLTexture2D(
        context: Handle<Context>, flags: u64, target: u32, miplevel: u32, texture: u32
    ) -> Handle<Memory> = |_, _, _, _, _| absent("sharing with OpenGL");
    create clCreateFromGLTexture3D(
        context: Handle<Context>, flags: u64, target: u32, miplevel: u32, texture: u32
    ) -> Handle<Memory> = |_, _, _, _, _| absent("sharing with OpenGL");
    create clCreateFromGLRenderbuffer(
        context: Handle<Context>, flags: u64, renderbuffer: u32
    ) -> Handle<Memory> = |_, _, _| absent("sharing with OpenGL");
    status clGetGLObjectInfo(
        memobj: Handle<Memory>, gl_object_type: Out<u32>, gl_object_name: Out<u32>
    ) = |_, _, _| absent("sharing with OpenGL");
    query clGetGLTextureInfo(memobj: Handle<Memory>, param_name: u32) = |_, _| absent::<Info>("sharing with OpenGL");
    enqueue clEnqueueAcquireGLObjects(
        command_queue: Handle<Queue>, num_objects: u32, mem_objects: In<Handle<Memory>>
    ) = |_, _, _, _| absent("sharing with OpenGL");
    enqueue clEnqueueReleaseGLObjects(
        command_queue: Handle<Queue>, num_objects: u32, mem_objects: In<Handle<Memory>>
    ) = |_, _, _, _| absent("sharing with OpenGL");
}
