//! Finding the Vulkan devices of this machine, and ranking them.

use std::sync::Arc;

use jibe_kernel::{Error, Result};
use vulkano::device::QueueFlags;
use vulkano::device::physical::{PhysicalDevice, PhysicalDeviceType};
use vulkano::instance::debug::{
    DebugUtilsMessageType, DebugUtilsMessenger, DebugUtilsMessengerCallback,
    DebugUtilsMessengerCreateInfo, ValidationFeatureEnable,
};
use vulkano::instance::{Instance, InstanceCreateFlags, InstanceCreateInfo, InstanceExtensions};
use vulkano::{Version, VulkanLibrary};

use crate::failed;

/// A device that a driver offers.
#[derive(Clone, Debug)]
pub struct Adapter {
    /// What the driver calls it.
    pub name: String,
    /// The driver's name and version.
    pub driver: String,
    /// What sort of device it is.
    pub kind: AdapterKind,
    /// Why it cannot run kernels, if it cannot.
    pub unusable: Option<&'static str>,
    pub(crate) physical: Arc<PhysicalDevice>,
    _messenger: Option<Arc<DebugUtilsMessenger>>,
}

/// The sorts of device, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum AdapterKind {
    /// A GPU with memory of its own.
    Discrete,
    /// A GPU that shares the host's memory.
    Integrated,
    /// A GPU behind a hypervisor, or of an unknown kind.
    Virtual,
    /// A driver that runs on the processor, such as lavapipe.
    Software,
}

/// The devices of this machine, best first: usable ones before others, GPUs before software.
pub fn adapters() -> Result<Vec<Adapter>> {
    list(&instance(InstanceCreateInfo::default())?, None)
}

/// As [`adapters`], with Khronos' validation layer watching all that is done with them.
/// It gives each warning and error to `report`.
pub fn validated_adapters(report: fn(&str)) -> Result<Vec<Adapter>> {
    let instance = instance(InstanceCreateInfo {
        enabled_layers: vec!["VK_LAYER_KHRONOS_validation".to_owned()],
        enabled_extensions: InstanceExtensions {
            ext_debug_utils: true,
            ext_validation_features: true,
            ..InstanceExtensions::empty()
        },
        enabled_validation_features: vec![ValidationFeatureEnable::SynchronizationValidation],
        ..Default::default()
    })?;
    #[allow(unsafe_code)]
    // SAFETY: the callback must not call Vulkan, and a plain function of a string has no handle to.
    let callback =
        unsafe { DebugUtilsMessengerCallback::new(move |_, _, data| report(data.message)) };
    let info = DebugUtilsMessengerCreateInfo {
        message_type: DebugUtilsMessageType::VALIDATION | DebugUtilsMessageType::PERFORMANCE,
        ..DebugUtilsMessengerCreateInfo::user_callback(callback)
    };
    let messenger =
        DebugUtilsMessenger::new(instance.clone(), info).map_err(failed("start validation"))?;
    list(&instance, Some(Arc::new(messenger)))
}

fn instance(info: InstanceCreateInfo) -> Result<Arc<Instance>> {
    let library = VulkanLibrary::new().map_err(failed("be loaded")).map_err(no_driver)?;
    // vulkano panics on a layer that is missing.
    let layers = info.enabled_layers.iter().map(String::as_str);
    library.supported_extensions_with_layers(layers).map_err(failed("find a layer"))?;
    let info = InstanceCreateInfo {
        // Without this, the loader hides MoltenVK.
        flags: InstanceCreateFlags::ENUMERATE_PORTABILITY,
        max_api_version: Some(Version::V1_2),
        engine_name: Some("Jibe".to_owned()),
        ..info
    };
    Instance::new(library, info).map_err(failed("start")).map_err(no_driver)
}

fn list(
    instance: &Arc<Instance>,
    messenger: Option<Arc<DebugUtilsMessenger>>,
) -> Result<Vec<Adapter>> {
    let devices =
        instance.enumerate_physical_devices().map_err(failed("list devices")).map_err(no_driver)?;
    let mut adapters: Vec<_> =
        devices.map(|physical| describe(physical, messenger.clone())).collect();
    adapters.sort_by_key(|adapter| (adapter.unusable.is_some(), adapter.kind));
    Ok(adapters)
}

fn no_driver(cause: Error) -> Error {
    Error::Device(format!(
        "no Vulkan driver was found ({cause}); install your GPU's driver, or Mesa's lavapipe \
         (on Debian and Ubuntu, the package mesa-vulkan-drivers)"
    ))
}

fn describe(physical: Arc<PhysicalDevice>, messenger: Option<Arc<DebugUtilsMessenger>>) -> Adapter {
    let properties = physical.properties();
    let kind = match properties.device_type {
        PhysicalDeviceType::DiscreteGpu => AdapterKind::Discrete,
        PhysicalDeviceType::IntegratedGpu => AdapterKind::Integrated,
        PhysicalDeviceType::Cpu => AdapterKind::Software,
        _ => AdapterKind::Virtual,
    };
    let unusable = if physical.api_version() < Version::V1_1 {
        Some("it is older than Vulkan 1.1")
    } else if compute_family(&physical).is_none() {
        Some("it has no compute queue")
    } else {
        None
    };
    let driver = [&properties.driver_name, &properties.driver_info].into_iter().flatten();
    let driver = driver.cloned().collect::<Vec<_>>().join(" ");
    Adapter {
        name: properties.device_name.clone(),
        driver,
        kind,
        unusable,
        physical,
        _messenger: messenger,
    }
}

pub(crate) fn compute_family(physical: &PhysicalDevice) -> Option<u32> {
    family(physical, |flags| flags.contains(QueueFlags::COMPUTE))
}

/// A family that only copies: its engines work while kernels run.
pub(crate) fn transfer_family(physical: &PhysicalDevice) -> Option<u32> {
    family(physical, |flags| {
        flags.contains(QueueFlags::TRANSFER)
            && !flags.intersects(QueueFlags::COMPUTE | QueueFlags::GRAPHICS)
    })
}

fn family(physical: &PhysicalDevice, fits: impl Fn(QueueFlags) -> bool) -> Option<u32> {
    let mut families = (0..).zip(physical.queue_family_properties());
    families.find(|(_, family)| fits(family.queue_flags)).map(|(index, _)| index)
}
