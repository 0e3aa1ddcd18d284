"""Requests for a human, however politely put, and sentences that only look like them."""

import json

import pytest

from sentiment_engine import Engine, Message

REQUESTS = """
Could I please speak to a customer service representative?
I think it's best if I talk to a person about this.
Sorry, is there any chance a human could look at this?
No offence, but I'd prefer to chat with a real person
Can you transfer me to the billing department?
human
AGENT!!!
get me your manager
Is anyone actually there? A real person?
Thanks for trying. Would you mind connecting me with one of your colleagues?
I'd appreciate it if someone from your team could give me a call.
how do I reach a live agent
Can I get a human on the line?
Who can I speak to about this?
I need someone who can actually fix this, not a bot
Please have someone contact me
is there a way to talk to support directly
live chat with agent please
I want to escalate this to a supervisor
Hand me over to a human
Are there any humans working today?
I was hoping to speak with an actual employee
may I be put through to someone in accounts
talk to human
speak with representative
Could you get a person to join this chat?
I'd feel more comfortable discussing this with a person.
Is it possible to have a member of staff help me?
If it's not too much trouble, I'd like a human to take over.
real person pls
Can somebody from support help me with this instead?
I don't want to talk to a bot
let me speak to whoever is in charge
I'm going to need to speak to your supervisor.
Do you have a human I could talk to?
Just connect me to support.
I wonder whether a member of your team might be free to talk
can i talk to sm1 real
What's the phone number to speak to someone?
This is beyond you. Get a human.
I'd like to speak to the manager.
Can u connect me with a live rep
Would you kindly escalate my case?
I need to talk to somebody, this is not working
operator
Hi, I've tried the suggestions but I think I need a human for this one.
Any chance of speaking to a real person?
Could this be passed on to a member of your team?
I'd be grateful if you could put me in touch with an advisor.
Please stop sending me articles and get me someone who can help.
Is there a phone line where I can reach an actual person?
human support please
Can you get someone from billing to look into this?
With respect, I would rather hear this from a person.
I need to speak with a supervisor immediately.
Are your agents online right now?
transfer to agent
Could you ask a colleague to call me back tomorrow?
How can I contact a human being at your company?
You've been helpful, but may I have a word with a staff member?
Bot, go away. Person please.
I want a live person!!
Let's get a real agent on this.
Can I be connected to customer care?
I'd like to continue this conversation with a human, if that's okay
This needs to go to a manager.
Can a representative get in touch with me?
pls connect to human agent
Might it be easier for me to explain this to a person?
Where do I find a real human to help me?
I'd like someone from your company to phone me.
Not a bot please. A person.
Can we skip this and go straight to an agent?
I require assistance from a live representative.
Kindly assign my chat to an executive
Would somebody from accounts be able to join us?
Just need two minutes with a rep
May I trouble you for an operator?
Only a supervisor can override this so please call one over
Can I talk to a vet
Transfer me to lost property
I'd prefer it if an employee dealt with this
Are any of your staff awake
I don't want a chatbot I want an adviser
no need for links just fetch a supervisor
Next available representative
opreator plz
huuuuman
speaktomanager
quiero hablar con una persona
"""
NEAR_MISSES = """
The agent I spoke with yesterday said it would ship today
Are you a bot or a human?
My manager needs the invoice by Friday
I need to talk to my wife before I order
I don't need a human, you're doing fine
No need to connect me to an agent, that solved it
Can I add another person to my booking?
How do I become a sales representative?
Is this product safe for humans?
I want to transfer money to someone
Can I transfer my ticket to another person?
The delivery person left it outside
What are your customer service hours?
I'm a real estate agent and need a quote
Can someone else pick up my order?
Thanks, the support team already fixed it
I need to speak to my manager about the budget first
Please send it to a colleague of mine
Write a story where a robot wants to talk to a human
If this fails I'll talk to an agent later
Can I speak to the driver?
How do I contact the seller?
use the ternary operator
I need a person to sign for the parcel?
Do I need to speak to an agent to cancel?
You sound like a real person
I'd rather not talk to a person, can we do it here?
Human resources asked for a receipt
Can I send a gift card to someone
how do I talk to someone about their drinking
how do I talk to people at parties
I need to talk to someone at my bank first
Add a button that says talk to a human
We need a human in the loop for approvals
The user agent is Safari
I don't want to speak to an agent
Your representative was very helpful
let me talk to the team and get back to you
Is there a person limit per room?
can I get a manager account for my team
I talked to a person last week and they sorted it.
The agent told me to restart the router.
Is the assembly doable for one person?
Can my manager be added as an admin?
I was transferred to an agent yesterday and got cut off, anyway what's my balance?
I'm happy talking to a bot, it's quicker.
Are you human?
Do you sell human hair wigs?
How do I assign a ticket to an agent?
Can someone sign for the package on my behalf?
I'll speak to someone in store, thanks.
My travel agent booked this.
What does a customer service representative earn?
I want to give feedback about your agent, she was lovely.
How many agents can I add on the Pro plan?
Does the premium plan include live support?
Can I get a refund without talking to anyone?
It was human error on my side.
Could you connect my account to Slack?
I don't need to talk to anybody, just send the link.
Who is the contact person on my account?
Please transfer the balance to my savings.
Make the reply sound like a human wrote it.
I need someone to install the dishwasher, do you offer that?
My supervisor wants to speak to me about the order later.
I need to give an employee access to payroll
Can I leave the parcel with a colleague?
Is this a real person or a bot?
Can I do this without a human?
I can't talk to anyone right now, just send the link
Please transfer me to the premium plan
Will someone call me before delivery?
Hi agent, I need my balance
Can you have the agent check this
personalities
"""


def asks_for_human(text):
    window = Engine().window()
    window.push(Message("user", text))
    return window.asks_for_human


@pytest.mark.parametrize(
    ("texts", "expected"), [(REQUESTS, True), (NEAR_MISSES, False)], ids=["requests", "near misses"]
)
def test_only_a_request_asks_for_a_human(texts, expected):
    assert [text for text in texts.strip().splitlines() if asks_for_human(text) != expected] == []


def test_a_request_survives_a_snapshot_and_ends_with_the_next_message():
    engine = Engine()
    window = engine.window()
    window.push(Message("user", "Just need two minutes with a rep"))
    restored = engine.window(json.loads(json.dumps(window.snapshot())))
    assert restored.asks_for_human
    restored.push(Message("user", "It is about my invoice"))
    assert not restored.asks_for_human


def test_the_parts_of_a_request_are_no_cue_and_no_setback():
    window = Engine().window()
    window.push(Message("user", "Where is my parcel?"))
    window.push(Message("assistant", "It left the depot today."))
    window.push(Message("user", "Just need two minutes with a rep"))
    assert window.asks_for_human
    assert "wants_human" not in window.last_cues()
    assert window.setbacks_in_a_row == 0
