//! Collections, formatting, threads and a caught panic.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, mpsc};

struct Noisy(&'static str);

impl Drop for Noisy {
    fn drop(&mut self) {
        println!("dropped {}", self.0);
    }
}

fn main() {
    let size = 1000 + std::env::args().count();
    let mut counts: HashMap<String, Vec<u64>> = HashMap::new();
    for number in 0..size as u64 {
        counts.entry(format!("{:03x}", number * number % 37)).or_default().push(number);
    }
    let sums: BTreeMap<_, u64> = counts.iter().map(|(key, all)| (key, all.iter().sum())).collect();
    println!("{sums:?} {:>12.4e} {}", size as f64 / 7.0, (size as u128).pow(11) / 12345);

    let (log, (sender, receiver)) = (Arc::new(Mutex::new(Vec::new())), mpsc::channel());
    std::thread::scope(|scope| {
        for number in 0..4 {
            let (log, sender) = (log.clone(), sender.clone());
            scope.spawn(move || {
                log.lock().unwrap().push(number);
                sender.send((0..size).map(|it| (it * number) as f32).sum::<f32>() as i64).unwrap();
            });
        }
    });
    drop(sender);
    log.lock().unwrap().sort();
    println!("{:?} {}", log.lock().unwrap(), receiver.iter().sum::<i64>());

    let mut shifted = size as u64;
    // SAFETY: it changes only its operand and what a call may.
    unsafe { std::arch::asm!("shl rdi, 3 /* times 8 */", "sub rdi, 5", inout("rdi") shifted, clobber_abi("C")) };
    println!("{shifted} {:x}", std::arch::x86_64::__cpuid(0).ebx);

    std::panic::set_hook(Box::new(|_| {}));
    let caught = std::panic::catch_unwind(|| {
        let _noisy = Noisy("while unwinding");
        vec![1_u8; 3][size]
    });
    println!("{:?}", caught.unwrap_err().downcast_ref::<String>());
}
