"""The synthetic, model-labelled columns that detection is scored on."""

import ipaddress
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from bench.detection_values import Values, in_fours

Maker = Callable[[Values], object]


@dataclass(frozen=True)
class Kind:
    #: The one label that it should get, if any.
    label: str | None
    name: str
    make: Maker
    #: What one row in a hundred, and at least one, holds instead.
    rarely: Maker | None = None

    def values(self, rows: int, seed: int) -> list[object]:
        source = Values(f"{self.name} {rows} {seed}")
        values = [self.make(source) for _ in range(rows)]
        if self.rarely:
            for row in source.sample(range(rows), max(1, rows // 100)):
                values[row] = self.rarely(source)
        return values


def _kinds(label: str | None, /, **makers: Maker | tuple[Maker, Maker]) -> list[Kind]:
    return [
        Kind(label, name, *(maker if isinstance(maker, tuple) else (maker,)))
        for name, maker in makers.items()
    ]


def _order(v: Values) -> str:
    return v.digits(16, "4000")


SENSITIVE = [
    *_kinds(
        "CARD_NUMBER",
        card_no=Values.card,
        c7=lambda v: v.card(" "),
        payment_ref=lambda v: v.card("-"),
        account=lambda v: int(v.card()),
        cell_b=lambda v: float(v.card()),
        stored=lambda v: Decimal(v.card() + ".00"),
        blob=lambda v: v.card().encode(),
        card_hash=Values.card,
        pan=lambda v: v.card() if v.random() < 0.9 else v.digits(16, "4"),
        notes=(Values.prose, lambda v: f"{v.prose()} {v.card(' ')}, thanks"),
        memo=(lambda v: f"Order {_order(v)} sent", lambda v: f"paid by card {v.card()}"),
        remark=(lambda v: f"ORD-{_order(v)}", lambda v: f"she read out {v.card()} 12/27"),
        payload=(lambda v: {"orderId": _order(v)}, lambda v: {"pay": {"pan": int(v.card())}}),
        body=(Values.prose, lambda v: f'{{"text": "use this:\\n{v.card()}"}}'),
        swipe=lambda v: f"%B{v.card()}^DOE/J^2712101",
        mixed=(_order, lambda v: v.card(" ")),
    ),
    *_kinds(
        "IBAN",
        iban=Values.iban,
        payee_account=lambda v: v.iban(" "),
        instruction=(Values.prose, lambda v: f"send to {v.iban(' ')} by Friday"),
        bank=lambda v: v.iban().lower(),
    ),
    *_kinds(
        "US_SSN",
        c3=Values.ssn,
        ssn=lambda v: v.ssn(""),
        SocialSecurityNumber=lambda v: int(v.ssn("")),
        tax_id=Values.ssn,
        hr_note=(Values.prose, lambda v: f"her SSN is {v.ssn('')}."),
        comment=(Values.prose, lambda v: f"verified with {v.ssn()}"),
        national_no=lambda v: v.ssn(""),
    ),
    *_kinds(
        "EMAIL",
        login=Values.email,
        EMAIL=lambda v: v.email().upper(),
        recipients=lambda v: [v.email(), v.email()],
        message=(Values.prose, lambda v: f"write to <{v.email()}>."),
    ),
    *_kinds(
        "PHONE",
        contact=Values.phone,
        phone=lambda v: int(v.phone("{}{}{}")),
        mobileNumber=lambda v: f"07{v.digits(3)} {v.digits(6)}",
        c9=lambda v: v.phone("+1{}{}{}"),
        reach=lambda v: f"+49 30 {v.digits(8, '2')}",
        c2=lambda v: v.phone("{}-{}-{} x12"),
        log_entry=(Values.prose, lambda v: f"call me on {v.phone('{}{}{}')}"),
        c4=lambda v: v.phone("{}{}{}"),
    ),
    *_kinds(
        "IP_ADDRESS",
        origin=Values.ip,
        client_ip=lambda v: ipaddress.ip_address(v.ip()),
        node=lambda v: f"10.0.{v.randint(0, 3)}.{v.randint(1, 99)}",
        c6=lambda v: ipaddress.ip_address((0x2001_0DB8 << 96) + v.getrandbits(64)),
        line=lambda v: f'{v.ip()} - - [{v.moment()}] "GET / HTTP/1.1" 200',
    ),
    *_kinds(
        "SECRET",
        value=Values.token,
        password=lambda v: v.letters(10),
        password_hash=Values.sha256,
        dsn=lambda v: f"postgresql://app:{v.letters(12)}@db.example.org/shop",
        config=(lambda v: {"retries": 3}, lambda v: {"api_key": v.letters(32)}),
        attachment=(Values.prose, lambda v: "-----BEGIN RSA PRIV" + f"ATE KEY-----{v.letters(64)}"),
        token=lambda v: v.letters(40),
    ),
    *_kinds(
        "PERSON_NAME",
        first_name=Values.first_name,
        CustomerName=Values.person,
        cardholder=Values.person,
        signed_by=Values.person,
    ),
    *_kinds(
        "ADDRESS",
        address_line_1=Values.street,
        shippingAddress=lambda v: {"street": v.street()},
        street=Values.street,
        location=Values.street,
    ),
    *_kinds(
        "BIRTH_DATE",
        dob=lambda v: v.moment().date(),
        date_of_birth=lambda v: f"{v.moment():%d %b %Y}",
    ),
    *_kinds("GOVERNMENT_ID", passport_no=lambda v: v.digits(9, "X")),
    *_kinds("CARD_SECURITY_CODE", cvv=lambda v: v.digits(3)),
]

ORDINARY = _kinds(
    None,
    order_no=_order,
    c1=_order,
    c5=lambda v: v.digits(16),
    voucher=lambda v: in_fours(_order(v)),
    subject=lambda v: f"Order {_order(v)} has shipped",
    label=lambda v: f"ORD-{_order(v)}",
    status_text=lambda v: f"{v.prose(3)} {_order(v)}",
    narrative=lambda v: f"card payment for order #{_order(v)}",
    event=lambda v: {"id": int(_order(v)), "method": "card"},
    ticket_text=(Values.prose, lambda v: f"where is order {_order(v)}?"),
    device=lambda v: v.checked(15, v.choice(("35", "86", "01"))),
    sim=lambda v: v.checked(19, "8944"),
    gift_card_no=lambda v: v.digits(16, "6035"),
    card_no=lambda v: f"****{v.digits(4)}",
    masked_card=lambda v: f"{v.card()[:6]}******{v.digits(4)}",
    card_last4=lambda v: v.digits(4),
    card_number=Values.sha256,
    card_hash=Values.sha256,
    checksum=Values.sha256,
    uid=Values.uuid,
    created=Values.moment,
    stamp=lambda v: f"{v.moment():%Y%m%d%H%M%S}",
    micros=lambda v: int(v.moment().timestamp() * 1e6),
    day=lambda v: f"{v.moment():%d.%m.%Y}",
    ratio=lambda v: v.random(),
    amount=lambda v: Decimal(v.randrange(10**11)) / 100,
    movement=lambda v: f"{v.randint(-(10**11), 10**11):+}",
    grouped=lambda v: f"{v.randrange(10**10):,}".replace(",", " "),
    point=lambda v: f"{v.uniform(-90, 90):+.6f} {v.uniform(-180, 180):+.6f}",
    zip=lambda v: f"{v.digits(5)}-{v.digits(4)}",
    customer_id=lambda v: v.digits(10),
    routing=lambda v: v.digits(9),
    part_no=lambda v: f"{v.digits(3)}-{v.digits(2)}-{v.digits(4)}",
    sku=lambda v: f"{v.digits(3)}-{v.digits(3)}-{v.digits(4)}",
    c8=lambda v: f"{v.digits(3)}-{v.digits(3)}-{v.digits(4)}",
    isbn=lambda v: f"978-{v.digits(1)}-{v.digits(3)}-{v.digits(5)}-{v.digits(1)}",
    shipment=lambda v: v.digits(22, "DE"),
    app_version=lambda v: v.dotted(12, 20, 200, 200),
    installed=lambda v: v.dotted(9, 12, 30, 200),
    agent=lambda v: f"Mozilla/5.0 Chrome/{v.randint(100, 130)}.0.0.0 Safari/537.36",
    mac_address=lambda v: v.randbytes(6).hex(":"),
    address=lambda v: "0x" + v.sha256()[:40],
    address_id=lambda v: v.randint(1, 600),
    icon=lambda v: f"{v.letters(6)}@2x.png",
    package=lambda v: f"left-pad@{v.dotted(9, 9, 9)}",
    email=lambda v: f"{v.letters(1)}***@example.org",
    email_opt_in=lambda v: v.random() < 0.5,
    phone_type=lambda v: v.choice(("home", "mobile")),
    phone=lambda v: f"***-***-{v.digits(4)}",
    ssn=lambda v: f"XXX-XX-{v.digits(4)}",
    password=lambda v: "********",
    password_changed_at=Values.moment,
    help=lambda v: v.choice(("Password: required", "Your password is expired.")),
    url=lambda v: f"https://example.org:8443/orders/{_order(v)}?s={v.letters(20)}",
    title=Values.prose,
    name=Values.prose,
    file_name=lambda v: f"{v.letters(8)}.csv",
    last_name=Values.sha256,
    birthday=lambda v: v.random() < 0.5,
)
