//! Which addresses may be dialled.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};

use ipnet::IpNet;

pub(super) struct Policy {
    pub reach: Reach,
    pub own_addresses: Vec<SocketAddr>,
}

pub(super) enum Reach {
    Public,
    /// Public addresses, and private ones within these networks.
    Allowed(Vec<IpNet>),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Refusal {
    #[error("{0} is a link-local, cloud metadata or other special address, which is never reached")]
    Forbidden(IpAddr),
    #[error(
        "{0} is a loopback or private address. An admin can permit it by starting the server \
         with `--allow-network {network}`",
        network = IpNet::from(*.0)
    )]
    NotAllowed(IpAddr),
    #[error("it is not a public address")]
    NotPublic,
    #[error("it is Connectory's own address")]
    Own,
}

impl Policy {
    pub(super) fn check(&self, address: SocketAddr) -> Result<(), Refusal> {
        let ip = destination(address.ip());
        match (classify(ip), &self.reach) {
            (Class::Private | Class::Forbidden, Reach::Public) => Err(Refusal::NotPublic),
            (Class::Forbidden, _) => Err(Refusal::Forbidden(ip)),
            _ if self.is_own(ip, address.port()) => Err(Refusal::Own),
            (Class::Private, Reach::Allowed(networks))
                if !networks.iter().any(|network| network.contains(&ip)) =>
            {
                Err(Refusal::NotAllowed(ip))
            }
            _ => Ok(()),
        }
    }

    fn is_own(&self, ip: IpAddr, port: u16) -> bool {
        // A socket can be bound only to an address of this machine.
        let is_local = || ip.is_loopback() || UdpSocket::bind((ip, 0)).is_ok();
        let listeners = self.own_addresses.iter().filter(|own| own.port() == port);
        listeners
            .map(|own| own.ip().to_canonical())
            .any(|own| own == ip || (own.is_unspecified() && is_local()))
    }
}

#[derive(Debug, PartialEq, Eq)]
enum Class {
    Public,
    Private,
    Forbidden,
}

/// Where a packet ends up: several kinds of IPv6 address only wrap an IPv4 one.
fn destination(ip: IpAddr) -> IpAddr {
    let IpAddr::V6(v6) = ip else { return ip };
    match v6.segments() {
        [0, 0, 0, 0, 0, 0, 0, 0 | 1] => ip,
        // Compatible or mapped, translated, NAT64, and 6to4.
        [0, 0, 0, 0, 0, 0 | 0xffff, high, low]
        | [0, 0, 0, 0, 0xffff, 0, high, low]
        | [0x64, 0xff9b, 0 | 1, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into(),
        _ => ip,
    }
}

fn classify(ip: IpAddr) -> Class {
    match ip {
        IpAddr::V4(ip) => classify_v4(ip),
        IpAddr::V6(ip) => classify_v6(ip),
    }
}

fn classify_v4(ip: Ipv4Addr) -> Class {
    match ip.octets() {
        // Unspecified, link-local, multicast and broadcast.
        [0, ..] | [169, 254, ..] | [224..=239, ..] | [255, 255, 255, 255] => Class::Forbidden,
        // The metadata services outside link-local: Alibaba's, Azure's and Oracle's.
        [100, 100, 100, 200] | [168, 63, 129, 16] | [192, 0, 0, 192] => Class::Forbidden,
        // Carrier-grade NAT, protocol assignments, benchmarking and reserved.
        [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18..=19, ..] | [240..=255, ..] => {
            Class::Private
        }
        _ if ip.is_loopback() || ip.is_private() || ip.is_documentation() => Class::Private,
        _ => Class::Public,
    }
}

fn classify_v6(ip: Ipv6Addr) -> Class {
    match ip.segments() {
        _ if ip.is_unspecified() || ip.is_multicast() || ip.is_unicast_link_local() => {
            Class::Forbidden
        }
        // The metadata services of AWS, Google, Oracle, Akamai and Scaleway.
        [0xfd00, 0xec2, 0, 0, 0, 0, 0, _]
        | [0xfd20, 0xce, 0, 0, 0, 0, 0, 0x254]
        | [0xfd00, 0xc1, 0, 0, 0, 0, 0xa9fe, 0xa9fe]
        | [0xfd00, 0xa9fe, 0xa9fe, 0, 0, 0, 0, 1]
        | [0xfd00, 0x42, 0, 0, 0, 0, 0, 0x42] => Class::Forbidden,
        // Teredo and the other layouts of NAT64, whose IPv4 destination cannot be told.
        [0x2001, 0, ..] | [0x64, 0xff9b, ..] => Class::Forbidden,
        // Protocol assignments and documentation.
        [0x2001, 1..=0x1ff | 0xdb8, ..] | [0x3fff, 0..=0xfff, ..] => Class::Private,
        [0x2000..=0x3fff, ..] => Class::Public,
        _ => Class::Private,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_all(class: &Class, addresses: &str) {
        for address in addresses.split_whitespace() {
            assert_eq!(&classify(destination(address.parse().unwrap())), class, "{address}");
        }
    }

    fn check(allowed: &[&str], own: &[&str], address: &str) -> Result<(), Refusal> {
        let reach = Reach::Allowed(allowed.iter().map(|net| net.parse().unwrap()).collect());
        let own_addresses = own.iter().map(|own| own.parse().unwrap()).collect();
        Policy { reach, own_addresses }.check(address.parse().unwrap())
    }

    #[test]
    fn addresses_are_classified_by_where_they_lead() {
        assert_all(
            &Class::Public,
            "8.8.8.8 100.63.255.255 100.128.0.0 172.32.0.1 2606:4700::1 ::ffff:8.8.8.8 \
             64:ff9b::808:808 2002:808:808::1",
        );
        assert_all(
            &Class::Private,
            "127.0.0.1 127.9.9.9 10.0.0.1 172.31.0.1 192.168.1.1 100.64.0.1 198.18.0.1 240.0.0.1 \
             ::1 fd12::1 fec0::1 2001:db8::1 ::ffff:127.0.0.1 ::10.0.0.1 64:ff9b::a00:1 \
             2002:7f00:1::",
        );
        assert_all(
            &Class::Forbidden,
            "0.0.0.0 0.1.2.3 169.254.169.254 100.100.100.200 168.63.129.16 192.0.0.192 224.0.0.1 \
             255.255.255.255 :: fe80::1 ff02::1 fd00:ec2::254 fd20:ce::254 ::ffff:169.254.169.254 \
             ::ffff:0:a9fe:a9fe 64:ff9b::a9fe:a9fe 64:ff9b:1:a9fe:a9:fe00:: 2002:a9fe:a9fe:: \
             2001::1",
        );
    }

    #[test]
    fn allowing_a_network_opens_its_private_addresses_and_no_others() {
        assert_eq!(check(&["10.0.0.0/8"], &[], "[::ffff:10.1.2.3]:80"), Ok(()));
        let refusal = check(&["10.0.0.0/8"], &[], "192.168.0.1:80").unwrap_err();
        assert!(refusal.to_string().contains("--allow-network 192.168.0.1/32"), "{refusal}");
        for address in ["169.254.169.254:80", "[fd00:ec2::254]:80", "0.0.0.0:80"] {
            let refusal = check(&["0.0.0.0/0", "::/0"], &[], address);
            assert!(matches!(refusal, Err(Refusal::Forbidden(_))), "{address}");
        }
    }

    #[test]
    fn the_servers_own_address_is_refused_under_any_spelling() {
        let all = ["0.0.0.0/0", "::/0"];
        assert_eq!(check(&all, &["127.0.0.1:7420"], "[::ffff:7f00:1]:7420"), Err(Refusal::Own));
        assert_eq!(check(&all, &["0.0.0.0:7420"], "127.3.2.1:7420"), Err(Refusal::Own));
        assert_eq!(check(&all, &["[::]:7420"], "127.0.0.1:7420"), Err(Refusal::Own));
        assert_eq!(check(&all, &["0.0.0.0:7420"], "127.0.0.1:7421"), Ok(()));
    }
}
