//! Contexts.

use engine::ContextId;

use super::prelude::*;
use super::{Device, device, platform};
use crate::callbacks::{self, Trigger};

pub struct Context {
    pub id: ContextId,
    pub devices: Vec<Handle<Device>>,
    properties: Vec<u64>,
    destructors: Mutex<Vec<Box<dyn FnOnce() + Send>>>,
}
object!(Context, "context", CL_INVALID_CONTEXT);

impl Drop for Context {
    fn drop(&mut self) {
        self.destructors.get_mut().drain(..).rev().for_each(|call| callbacks::add(Trigger::Now, call));
    }
}

impl Context {
    /// The index of one of its devices.
    pub fn device(&self, device: Handle<Device>) -> Result<u32> {
        let index = device.index()?;
        require!(self.devices.contains(&device), CL_INVALID_DEVICE, "the device is not one of the context's");
        Ok(index)
    }

    /// Fails with that code if its devices lack what the call needs. They all have one profile.
    pub fn require(&self, code: Code, what: &str, has: fn(&protocol::Limits) -> bool) -> Result {
        ffi::runtime()
            .missing_feature(self.devices[0].index()?, what, has)
            .map_or(Ok(()), |finding| Err(code.with(finding)))
    }

    /// Checks that the context of another object is this one.
    pub fn owns(&self, noun: &str, context: &Ref<Context>) -> Result {
        if self.id == context.id {
            return Ok(());
        }
        let finding =
            protocol::Finding::error(protocol::Kind::WrongContext, format!("the {noun} belongs to another context"));
        let finding = finding.at(
            protocol::Role::Origin,
            context.created.clone(),
            format!("the {noun}'s context is created here"),
        );
        Err(CL_INVALID_CONTEXT.with(finding))
    }
}

/// A pointer for a callback is wrong without the callback.
pub fn check_user_data(has_callback: bool, user_data: Address) -> Result {
    require!(has_callback || user_data == 0, CL_INVALID_VALUE, "there is `user_data`, but no function to pass it to");
    Ok(())
}

fn check_properties(properties: In<u64>) -> Result {
    let list = properties.properties();
    for (index, &[name, value]) in list.iter().enumerate() {
        require!(
            list[..index].iter().all(|[other, _]| *other != name),
            CL_INVALID_PROPERTY,
            "the property {name:#x} is given twice"
        );
        match u32::try_from(name) {
            Ok(CL_CONTEXT_PLATFORM) => {
                require!(value != 0, CL_INVALID_PLATFORM, "the platform is null");
                platform::check(Handle::from_bits(value))?;
            }
            Ok(CL_CONTEXT_INTEROP_USER_SYNC) => {
                require!(value <= 1, CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is neither true nor false")
            }
            _ => return Err(CL_INVALID_PROPERTY.because(format!("{name:#x} is not a property of contexts"))),
        }
    }
    Ok(())
}

fn new(properties: In<u64>, listed: &[Handle<Device>]) -> Result<Handle<Context>> {
    let mut devices = Vec::new();
    for &device in listed {
        device.index()?;
        if !devices.contains(&device) {
            devices.push(device);
        }
    }
    let (properties, destructors) = (properties.whole_list(), Mutex::default());
    Ok(Handle::new_with(|handle| Context { id: ContextId(handle.bits()), devices, properties, destructors }))
}

pub fn create(
    properties: In<u64>,
    count: u32,
    devices: In<Handle<Device>>,
    notify: Address,
    user_data: Address,
) -> Result<Handle<Context>> {
    check_properties(properties)?;
    check_user_data(notify != 0, user_data)?;
    require!(count > 0, CL_INVALID_VALUE, "a context needs a device, and `num_devices` is 0");
    new(properties, &devices.list(count as usize, "devices")?)
}

pub fn create_from_type(
    properties: In<u64>,
    types: u64,
    notify: Address,
    user_data: Address,
) -> Result<Handle<Context>> {
    check_properties(properties)?;
    check_user_data(notify != 0, user_data)?;
    new(properties, device::of_type(types)?)
}

pub fn info(handle: Handle<Context>, name: u32) -> Result<Info> {
    let context = handle.get()?;
    Ok(match name {
        CL_CONTEXT_REFERENCE_COUNT => handle.count().into(),
        CL_CONTEXT_NUM_DEVICES => (context.devices.len() as u32).into(),
        CL_CONTEXT_DEVICES => Info::list(context.devices.clone()),
        CL_CONTEXT_PROPERTIES => Info::list(context.properties.clone()),
        _ => return Info::unknown(),
    })
}

pub fn on_destruction(handle: Handle<Context>, notify: Notify<Context>, user_data: Address) -> Result {
    let context = handle.get()?;
    let notify = notify.ok_or_else(|| CL_INVALID_VALUE.because("the callback is null"))?;
    context.destructors.lock().push(Box::new(move || notify(handle, user_data)));
    Ok(())
}
