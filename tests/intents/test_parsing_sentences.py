"""Whole requests as travellers write them. Model-written and model-labelled, with today on Tuesday 2 March 2027."""

import pytest

from tests.intents.test_parsing_dates import day
from tests.intents.test_parsing_slots import parse

# Text, origin, destination, start and end.
SENTENCES = """
下下周一到周三在西安有个培训，我从北京过去|北京|西安|03-15|03-17
下月8号杭州出发去长沙，10号返杭|杭州|长沙|04-08|04-10
出差申请：青岛，3.15-3.18，客户回访||青岛|03-15|03-18
老板临时让我明儿去天津，后天下午回北京|北京|天津|03-03|03-04
十五到十八号去合肥工厂审核||合肥|03-15|03-18
下週三從臺北飛廣州，週五回|台北|广州|03-10|03-12
17号早上去福州，晚上就回来||福州|03-17|03-17
展会是18号到20号，我17号先到上海，21号回||上海|03-17|03-21
3-15到3-18去南昌出差||南昌|03-15|03-18
去石家庄出差半个月，下周一出发||石家庄|03-08|03-22
20270315去北京，20270318回||北京|03-15|03-18
SHA-CAN 3/12|上海|广州|03-12|
经香港转机去悉尼，15号从厦门走|厦门|悉尼|03-15|
查一下周五一早去南通的车||南通|03-05|
我要一张回北京的机票，明天，从深圳|深圳|北京|03-03|
重庆江北到海口美兰，下礼拜天|重庆|海口|03-14|
3月5日 长沙黄花 青岛胶东|长沙|青岛|03-05|
15号入住18号退房，成都春熙路||成都|03-15|03-18
长沙五一广场的酒店有哪些||长沙||
广州北京路步行街旁边的宾馆，3月12日，3晚||广州|03-12|03-15
武汉的维也纳酒店还有房吗，明天||武汉|03-03|
帮我在青岛香格里拉订一间大床房，9号到11号||青岛|03-09|03-11
南京路上有什么酒店||||
找下天津7天酒店，明天住||天津|03-03|
未来三天广州有雨吗||广州|03-02|03-04
3月15号到18号纽约气温||纽约|03-15|03-18
拉萨日照强吗，我8号去||拉萨|03-08|
Raise a trip request: Hangzhou to Wuhan, Tuesday the week after next, three days|杭州|武汉|03-16|03-18
Heading to Qingdao 15th-18th for the expo||青岛|03-15|03-18
Travel to Singapore a week from Friday and stay a couple of nights||新加坡|03-12|03-14
Visiting our Xiamen plant tomorrow, there and back in one day||厦门|03-03|03-03
Conference in Berlin runs 20/4 to 23/4||柏林|04-20|04-23
Send me to Seoul for three days from Monday||首尔|03-08|03-10
Move my Wuhan trip from Thursday to next Tuesday||武汉|03-09|
CAN YOU FIND A FLIGHT TO BEIJING TOMORROW||北京|03-03|
Round trip between Shanghai and Chongqing, Mar 10-12|上海|重庆|03-10|03-12
Book the flight Li Jiang recommended, Shanghai to Sanya on New Year's Day|上海|三亚|2028-01-01|
Somewhere to stay in Datong from the 15th through the 17th||大同|03-15|03-17
I need a hotel in Osaka for 3 nights starting next Monday||大阪|03-08|03-11
Book the Shangri-La in Wuhan for the 9th and 10th||武汉|03-09|03-10
Will it rain in Guangzhou over the next three days?||广州|03-02|03-04
"""


@pytest.mark.parametrize("row", SENTENCES.strip().splitlines())
def test_sentence_gives_its_slots(row):
    text, origin, destination, start, end = (cell or None for cell in row.split("|"))
    slots = parse(text)
    assert (slots.origin, slots.destination) == (origin, destination)
    assert (slots.start_date, slots.end_date) == (day(start), day(end))
