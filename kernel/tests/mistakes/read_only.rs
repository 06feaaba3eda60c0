use jibe_kernel::{DeviceRef, Lend, Map, Mut, Ref};

fn lend(device: &DeviceRef, values: Vec<u32>) {
    let writes = Map::new(device, "writes", |index, all: Mut<Vec<u32>>| all.at(index).set(1));
    _ = values.lend(device, |loan| writes.run(1, loan));
    Map::new(device, "reads", |index, all: Ref<Vec<u32>>| all.at(index).set(1));
}

fn main() {}
