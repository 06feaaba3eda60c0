//! A kernel updates an ordinary Rust struct, with the same code on every device.

use jibe::kernel::{Error, Lend, Map, Mut, Val};
use jibe::{DeviceKind, DeviceRequest};

#[derive(Lend, Debug)]
#[lend(crate = "jibe::kernel")]
struct Shop {
    #[lend(embed)]
    prices: Vec<u32>,
    #[lend(embed)]
    on_sale: Vec<bool>,
    discount: Discount,
    floor: Option<u32>,
}

#[derive(Lend, Debug)]
#[lend(crate = "jibe::kernel")]
#[allow(dead_code)]
enum Discount {
    Percent(u32),
    Fixed { amount: u32 },
}

fn reprice(index: Val<u32>, shop: Mut<Shop>) {
    let ShopParts { prices, on_sale, discount, floor } = shop.fields();
    let (price, old) = (prices.at(index), prices.at(index).get());
    discount.get().cases(|discount| match discount {
        DiscountParts::Percent(percent) => price.set(old - old * percent / 100),
        DiscountParts::Fixed { amount } => price.set(old - old.min(amount)),
    });
    floor.get().cases(|floor| {
        floor.inspect(|&floor| price.update(|new| new.max(floor).min(old)));
    });
    on_sale.at(index).set(price.get().lt(old));
}

fn main() -> Result<(), Error> {
    for kind in [DeviceKind::Interp, DeviceKind::Cpu, DeviceKind::Vulkan] {
        let device = match (DeviceRequest { kind, ..DeviceRequest::default() }).open() {
            Ok(device) => device,
            Err(why) => {
                println!("{kind:?}: {why}");
                continue;
            }
        };
        let (prices, on_sale) = (vec![40, 55, 200], vec![false; 3]);
        let mut shop = Shop { prices, on_sale, discount: Discount::Percent(25), floor: Some(50) };
        shop.lend_mut(&device, |loan| Map::new(&device, "reprice", reprice).run(3, loan))?;
        println!("{kind:?}: {shop:?}");
        assert_eq!((shop.prices, shop.on_sale), (vec![40, 50, 150], vec![false, true, true]));
    }
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
