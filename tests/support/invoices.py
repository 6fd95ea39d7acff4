"""Made-up invoices in each format, laid out as the real ones are."""

import datetime
import io
import zipfile
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

import zxingcpp
from PIL import Image
from reportlab.lib.units import mm
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from apps.core.fonts import CHINESE_FONT
from apps.core.money import to_fen
from apps.core.pdfium import pdfium
from apps.expenses.arithmetic import in_capitals

OUR_NAME = "演示科技（上海）有限公司"
WIDTH, HEIGHT = 210, 140


@dataclass(frozen=True)
class Sheet:
    """Texts at (x, baseline) in millimetres from the top left, and what its QR code holds."""

    texts: list
    payload: str = ""


@dataclass(frozen=True, kw_only=True)
class Vat:
    number: str = "26112000000012345678"
    code: str = ""
    date: datetime.date = datetime.date(2026, 3, 12)
    total: Decimal = Decimal("848.00")
    special: bool = False
    buyer: str = OUR_NAME
    buyer_tax_id: str = "91310000000000000U"
    seller: str = "北京示例酒店有限公司"
    seller_tax_id: str = "91110000000000000E"
    item: str = "*住宿服务*住宿费"
    quantity: int = 2
    remark: str = ""

    @property
    def amount(self):
        return to_fen(Decimal(self.total) / Decimal("1.06"))

    @property
    def tax(self):
        return to_fen(self.total) - self.amount

    @property
    def words(self):
        total = to_fen(self.total)
        return "（负数）" * (total < 0) + in_capitals(abs(total)).replace("元", "圆")

    @property
    def payload(self):
        if self.code:
            return f"01,10,{self.code},{self.number},{self.amount},{self.date:%Y%m%d},{'7' * 20},A1B2,"
        return f"01,{31 if self.special else 32},,{self.number},{to_fen(self.total)},{self.date:%Y%m%d},,A1B2"

    def sheet(self, *, qr=True):
        sums = [
            (14, 58, "项目名称"), (80, 58, "单 位"), (100, 58, "数 量"), (140, 58, "金 额"), (160, 58, "税率"),
            (182, 58, "税 额"), (12, 64, self.item), (82, 64, "天"), (103, 64, str(self.quantity)),
            (140, 64, str(self.amount)), (161, 64, "6%"), (184, 64, str(self.tax)),
            (20, 88, "合"), (34, 88, "计"), (138, 88, f"¥{self.amount}"), (182, 88, f"¥{self.tax}"),
            (14, 96, "价税合计（大写）"), (62, 96, self.words), (140, 96, "（小写）"),
            (158, 96, f"¥{to_fen(self.total)}"),
            (110, 108, self.remark), (20, 134, "开票人：示例"),
        ]  # fmt: skip
        return Sheet([*(self._older() if self.code else self._digital()), *sums], self.payload if qr else "")

    def _digital(self):
        return [
            (70, 14, f"电子发票（{'增值税专用发票' if self.special else '普通发票'}）"),
            (145, 14, "发票号码："), (162, 14, self.number), (145, 21, "开票日期："),
            (162, 21, f"{self.date:%Y年%m月%d日}"),
            *((6, 33 + 4 * row, each) for row, each in enumerate("购买方信息")),
            *((105, 33 + 4 * row, each) for row, each in enumerate("销售方信息")),
            (13, 37, "名称："), (23, 37, self.buyer), (112, 37, "名称："), (122, 37, self.seller),
            (13, 46, "统一社会信用代码/纳税人识别号："), (63, 46, self.buyer_tax_id),
            (112, 46, "统一社会信用代码/纳税人识别号："), (162, 46, self.seller_tax_id),
        ]  # fmt: skip

    def _older(self):
        return [
            (70, 14, "北京增值税电子普通发票"), (145, 8, f"发票代码：{self.code}"),
            (145, 14, f"发票号码：{self.number}"),
            (145, 20, "开票日期："), (162, 20, f"{self.date:%Y 年 %m 月 %d 日}"),
            (145, 26, "校 验 码：77777 77777 77777 77777"),
            (14, 35, "名"), (29, 35, "称："), (37, 35, self.buyer), (14, 41, "纳税人识别号："),
            (39, 41, self.buyer_tax_id),
            (130, 35, "03*<12/+45>>6-789*01<23/45+6"), (130, 41, "7>8-90*12<34/56+78>9-01*23<4"),
            (14, 105, "名"), (29, 105, "称："), (37, 105, self.seller),
            (14, 111, "纳税人识别号："), (39, 111, self.seller_tax_id),
        ]  # fmt: skip

    def pdf(self):
        return pdf([self.sheet()])

    def xml(self):
        return f"""<?xml version="1.0" encoding="UTF-8"?>
<EInvoice><Header><EIid>{self.number}</EIid><InherentLabel><GeneralOrSpecialVAT>
<LabelName>{"增值税专用发票" if self.special else "普通发票"}</LabelName></GeneralOrSpecialVAT></InherentLabel></Header>
<EInvoiceData><SellerInformation><SellerIdNum>{self.seller_tax_id}</SellerIdNum><SellerName>{self.seller}</SellerName>
</SellerInformation><BuyerInformation><BuyerIdNum>{self.buyer_tax_id}</BuyerIdNum><BuyerName>{self.buyer}</BuyerName>
</BuyerInformation><BasicInformation><TotalAmWithoutTax>{self.amount}</TotalAmWithoutTax>
<TotalTaxAm>{self.tax}</TotalTaxAm><TotalTax-includedAmount>{self.total}</TotalTax-includedAmount></BasicInformation>
<IssuItemInformation><ItemName>{self.item}</ItemName><MeaUnits>天</MeaUnits><Quantity>{self.quantity}</Quantity>
</IssuItemInformation><AdditionalInformation><Remark>{self.remark}</Remark></AdditionalInformation></EInvoiceData>
<TaxSupervisionInfo><InvoiceNumber>{self.number}</InvoiceNumber><IssueTime>{self.date} 09:30:00</IssueTime>
</TaxSupervisionInfo></EInvoice>""".encode()

    def attachment(self):
        """As older OFD files carry it, with the date left empty as some do."""
        return f"""<eInvoice xmlns="http://www.edrm.org.cn/schema/e-invoice/2019"><InvoiceCode>{self.code}</InvoiceCode>
<InvoiceNo>{self.number}</InvoiceNo><IssueDate/><Buyer><BuyerName>{self.buyer}</BuyerName></Buyer>
<TaxInclusiveTotalAmount>{self.total}</TaxInclusiveTotalAmount><TaxTotalAmount>{self.tax}</TaxTotalAmount>
<TaxExclusiveTotalAmount>{self.amount}</TaxExclusiveTotalAmount></eInvoice>""".encode()


@dataclass(frozen=True, kw_only=True)
class Rail:
    number: str = "26319000000087654321"
    date: datetime.date = datetime.date(2026, 3, 10)
    time: str = "14:00"
    origin: str = "上海虹桥"
    destination: str = "北京南"
    seat: str = "二等座"
    total: str = "662.00"
    passenger: str = "演示员工"
    price_label: str = "票价"
    remark: str = ""

    def _journey(self, price):
        return [
            (25, 42, f"{self.origin}站"), (95, 42, "G12"), (145, 42, f"{self.destination}站"),
            (20, 60, f"{self.date:%Y年%m月%d日}"), (60, 60, f"{self.time}开"), (120, 60, "05车12F号"),
            (165, 60, self.seat),
            (20, 72, price), (20, 90, "0000001990****0011"), (70, 90, self.passenger),
        ]  # fmt: skip

    def sheet(self):
        issued = self.date + datetime.timedelta(5)
        texts = [
            (70, 14, "电子发票（铁路电子客票）"), (30, 28, f"发票号码:{self.number}"),
            (140, 28, f"开票日期:{issued:%Y年%m月%d日}"),
            *self._journey(f"{self.price_label}:￥{self.total}"), (20, 122, self.remark),
            (20, 102, "电子客票号:1234567890123456789012345"),
            (20, 112, f"购买方名称:{OUR_NAME}"), (120, 112, "统一社会信用代码:91310000000000000U"),
        ]  # fmt: skip
        return Sheet(texts, f"01,51,,{self.number},1.00,{issued:%Y%m%d},,A1B2")

    def paper(self):
        ends = [(20, 25, "Z12C034567"), (20, 80, "限乘当日当次车"), (20, 110, "30671300120311C034567 上海虹桥售")]
        return Sheet([*ends, *self._journey(f"￥{self.total[:-1]}元")])

    def xml(self):
        values = {
            "ElectronicInvoiceRailwayETicketNumber": self.number, "DateOfIssue": self.date + datetime.timedelta(5),
            "TypeOfBusiness": "售", "DepartureStation": self.origin, "DestinationStation": self.destination,
            "TrainNumber": "G12", "TravelDate": self.date, "DepartureTime": self.time, "SeatLevel": self.seat,
            "Fare": self.total, "Name": self.passenger, "NameOfPurchaser": OUR_NAME,
        }  # fmt: skip
        return xbrl("rai", values)


def air_sheet(*, electronic=True):
    charges = [("票价", "CNY 917.43"), ("燃油附加费", "CNY 45.87"), ("增值税税率", "9%"), ("增值税税额", "CNY 86.70")]
    if not electronic:
        charges = [("票价", "CNY 1000.00"), ("燃油附加费", "YQ 50.00")]
    charges += [("民航发展基金", "CNY 50.00"), ("其他税费", "CNY 0.00"), ("合计", "CNY 1100.00")]
    texts = [
        (60, 14, "电子发票（航空运输电子客票行程单）" if electronic else "航空运输电子客票行程单"),
        (140, 26, "发票号码：26318000000011112222" if electronic else "印刷序号：1234567890 1"),
        (10, 36, "旅客姓名"), (70, 36, "有效身份证件号码"), (10, 42, "演示员工"), (70, 42, "000000********0011"),
        (45, 52, "承运人"), (62, 52, "航班号"), (82, 52, "座位等级"), (105, 52, "日期"), (140, 52, "时间"),
        (10, 60, "自：上海虹桥"), (45, 60, "示例"), (62, 60, "MU5101"), (86, 60, "Y"), (100, 60, "2026年03月10日"),
        (140, 60, "08:00"), (10, 68, "至：北京首都"),
        *((10 + 28 * column, 84, label) for column, (label, _value) in enumerate(charges)),
        *((10 + 28 * column, 90, value) for column, (_label, value) in enumerate(charges)),
        (10, 100, "电子客票号码：7811234567890"), (60, 110, "填开单位：示例航空股份有限公司"),
        (145, 110, "填开日期：2026年03月15日"),
    ]  # fmt: skip
    return Sheet(texts)


def taxi_sheet(*, number="00123456", date=datetime.date(2026, 3, 11), total="58.00"):
    rows = [("日期", date), ("时间", "09:10-09:42"), ("单价", "2.30"), ("等候", "00:05:10"), ("金额", "¥1.00")]
    rows += [("燃油附加费", "¥1.00"), ("实收金额", f"¥{total}")]
    texts = [(20, 14, "北京市出租汽车专用发票"), (30, 21, "发票联"), (20, 28, "111002681001"), (20, 35, number)]
    for row, (label, value) in enumerate(rows):
        texts += [(20, 46 + 8 * row, label), (50, 46 + 8 * row, str(value))]
    return Sheet(texts)


def receipt_sheet(*rows):
    """Each row is a text, or a label and its value."""
    cells = [(row,) if isinstance(row, str) else row for row in rows]
    return Sheet([(15 + 60 * x, 14 + 7 * y, text) for y, row in enumerate(cells) for x, text in enumerate(row)])


def xbrl(prefix, values):
    facts = "".join(f"<{prefix}:{name}><![CDATA[{value}]]></{prefix}:{name}>" for name, value in values.items())
    return f'<xbrl xmlns:{prefix}="http://xbrl.mof.gov.cn/taxonomy/2021-11-30/{prefix}">{facts}</xbrl>'.encode()


@cache
def _font():
    pdfmetrics.registerFont(TTFont("specimen", CHINESE_FONT, subfontIndex=0))
    return "specimen"


def pdf(*pages, rotation=0, **options):
    """Each page is a list of sheets, one under another."""
    canvas = Canvas(file := io.BytesIO(), invariant=True, **options)
    for sheets in pages:
        height = HEIGHT * len(sheets)
        canvas.setPageSize((height * mm, WIDTH * mm) if rotation else (WIDTH * mm, height * mm))
        if rotation:
            canvas.translate(height * mm, 0)
            canvas.rotate(90)
        canvas.setFont(_font(), 8.5)
        for index, sheet in enumerate(sheets):
            top = height - HEIGHT * index
            # Issuers draw the form first and its values afterwards, so the order of drawing tells nothing.
            for x, y, text in sorted(sheet.texts, key=lambda each: each[2]):
                canvas.drawString(x * mm, (top - y) * mm, text)
            if sheet.payload:
                code = zxingcpp.create_barcode(sheet.payload, zxingcpp.BarcodeFormat.QRCode).to_image(scale=4)
                canvas.drawImage(ImageReader(Image.fromarray(code)), 6 * mm, (top - 25) * mm, 22 * mm, 22 * mm)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def pdf_without_its_font(sheet):
    """Some issuers only name their font, and place each letter by itself."""
    pdfmetrics.registerFont(font := UnicodeCIDFont("STSong-Light"))
    canvas = Canvas(file := io.BytesIO(), pagesize=(WIDTH * mm, HEIGHT * mm))
    canvas.setFont(font.fontName, 8.5)
    for x, y, text in sheet.texts:
        for index, letter in enumerate(text):
            canvas.drawString(x * mm + font.stringWidth(text[:index], 8.5), (HEIGHT - y) * mm, letter)
    canvas.save()
    return file.getvalue()


def picture(sheet, *, turned=0, scale=2.2):
    page = pdfium.PdfDocument(pdf([sheet]))[0].render(scale=scale).to_pil().convert("RGB")
    return page.rotate(turned, Image.Resampling.BICUBIC, expand=True, fillcolor="#b9b2a6")


def saved(image, kind="JPEG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return file.getvalue()


def ofd_files(*sheets, attachment=None, custom=None):
    space = 'xmlns:ofd="http://www.ofdspec.org/2016"'
    data = "".join(f'<ofd:CustomData Name="{name}">{value}</ofd:CustomData>' for name, value in (custom or {}).items())
    pages = "".join(f'<ofd:Page BaseLoc="Pages/Page_{index}/Content.xml"/>' for index in range(len(sheets)))
    files = {
        "OFD.xml": f"<ofd:OFD {space}><ofd:DocBody><ofd:DocInfo><ofd:CustomDatas>{data}</ofd:CustomDatas></ofd:DocInfo>"
        "<ofd:DocRoot>Doc_0/Document.xml</ofd:DocRoot></ofd:DocBody></ofd:OFD>",
        "Doc_0/Document.xml": f"<ofd:Document {space}><ofd:CommonData><ofd:PageArea><ofd:PhysicalBox>0 0 210 140"
        f"</ofd:PhysicalBox></ofd:PageArea></ofd:CommonData><ofd:Pages>{pages}</ofd:Pages></ofd:Document>",
    }
    rule = '<ofd:PathObject Boundary="4 29 202 1"><ofd:AbbreviatedData>M 0 0 L 202 0</ofd:AbbreviatedData>'
    rule += "</ofd:PathObject>"
    for index, sheet in enumerate(sheets):
        objects = "".join(
            f'<ofd:TextObject ID="{number}" Boundary="{x} {y - 3} 90 4" Size="3"><ofd:TextCode X="0" Y="3" '
            f'DeltaX="g 1 {1.5 if text[:1].isascii() else 3}"><![CDATA[{text}]]></ofd:TextCode></ofd:TextObject>'
            for number, (x, y, text) in enumerate(sheet.texts)
        )
        files[f"Doc_0/Pages/Page_{index}/Content.xml"] = f"<ofd:Page {space}>{rule}{objects}</ofd:Page>"
    return files | ({"Doc_0/Attachs/original_invoice.xml": attachment} if attachment else {})


def ofd(*sheets, **options):
    return zipped(ofd_files(*sheets, **options))
