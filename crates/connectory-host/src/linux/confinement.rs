//! Limits the calling thread, and all that it goes on to run, to an [`Access`].

use std::collections::BTreeMap;
use std::error::Error;

use landlock::{
    ABI, Access as _, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
    Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use crate::access::Access;

type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

/// The first that covers truncating a file.
const LEAST_ABI: ABI = ABI::V3;
/// Adds devices' controls, and keeps signals inside the confinement.
const BEST_ABI: ABI = ABI::V6;
/// Ways to reach other processes, or to make sockets, that Landlock does not see.
const REFUSED_CALLS: [i64; 10] = [
    libc::SYS_io_uring_setup,
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    libc::SYS_msgget,
    libc::SYS_msgrcv,
    libc::SYS_msgsnd,
    libc::SYS_shmat,
    libc::SYS_shmget,
    libc::SYS_mq_open,
];
/// On x86-64, each call has a second number with this bit set.
const X32: i64 = if cfg!(target_arch = "x86_64") { 0x4000_0000 } else { 0 };
const SOCKET_TYPE_BITS: u64 = 0xf;

pub(super) fn apply(access: &Access) -> Outcome {
    limit_files(access)?;
    // A host that runs as root passes on none of root's powers.
    let none = CapabilitySet::empty();
    set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    limit_calls(access.network)
}

/// Landlock also keeps a confined process from the memory and environment of any outside it.
fn limit_files(access: &Access) -> Outcome {
    let (read, all) = (AccessFs::from_read(BEST_ABI), AccessFs::from_all(BEST_ABI));
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(LEAST_ABI))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(all)?
        .scope(Scope::from_all(BEST_ABI))?
        .create()?
        .add_rules(path_beneath_rules(&access.readable, read))?
        .add_rules(path_beneath_rules(["/proc/self"], read))?
        .add_rules(path_beneath_rules(&access.writable, all))?
        .restrict_self()?;
    Ok(())
}

/// No program gets a Unix socket, since those lead to Docker, databases and the desktop.
fn limit_calls(network: bool) -> Outcome {
    let argument = |index, comparison, value: i32| {
        SeccompCondition::new(
            index,
            SeccompCmpArgLen::Dword,
            comparison,
            value.cast_unsigned().into(),
        )
    };
    // A call is refused if any of its rules holds, or if it has none.
    let mut refused = BTreeMap::from(REFUSED_CALLS.map(|call| (call, Vec::new())));
    let mut sockets = Vec::new();
    if network {
        let families = [libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
        let is_another = families.into_iter().map(|family| argument(0, SeccompCmpOp::Ne, family));
        sockets.push(SeccompRule::new(is_another.collect::<Result<_, _>>()?)?);
    }
    refused.insert(libc::SYS_socket, sockets);
    // Half of a datagram pair can be aimed at any socket's path. Linux takes a raw pair for one.
    let is_datagram = [libc::SOCK_DGRAM, libc::SOCK_RAW].into_iter().map(|kind| {
        SeccompRule::new(vec![argument(1, SeccompCmpOp::MaskedEq(SOCKET_TYPE_BITS), kind)?])
    });
    refused.insert(libc::SYS_socketpair, is_datagram.collect::<Result<_, _>>()?);
    refused.extend(refused.clone().into_iter().map(|(call, rules)| (call | X32, rules)));

    let denial = SeccompAction::Errno(libc::EACCES.cast_unsigned());
    let architecture = std::env::consts::ARCH.try_into()?;
    let filter = SeccompFilter::new(refused, SeccompAction::Allow, denial, architecture)?;
    Ok(seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?)
}
