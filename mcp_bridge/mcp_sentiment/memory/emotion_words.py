"""Other words for the emotions that we store. The lists are model-written."""

# SHODH's examples are nouns, and we write adjectives.
_OUR_WORDS = {
    "frustration": "frustrated",
    "playfulness": "playful",
    "urgency": "urgent",
    "curiosity": "curious",
    "fatigue": "tired",
    "tiredness": "tired",
    "distress": "distressed",
    "joyful": "joy",
    "displeasure": "displeased",
    "calm": "neutral",
}
_SYNONYMS = {
    "frustrated": "frustrating annoyed annoyance angry anger irritated irritation irritable mad "
    "furious fury rage exasperated exasperation aggravated cross fed-up impatient pissed-off",
    "playful": "joking jokey amused amusement silly funny humorous lighthearted light-hearted "
    "teasing cheeky banter",
    "urgent": "rushed rushing hurried hurry in-a-hurry in-a-rush pressured under-pressure",
    "curious": "interested interest intrigued inquisitive fascinated wondering exploring",
    "tired": "exhausted exhaustion fatigued sleepy weary drained worn-out burnt-out burned-out "
    "burnout",
    "distressed": "upset sad sadness anxious anxiety worried worry stressed stress overwhelmed "
    "afraid scared fear panicked panic despair hopeless",
    "joy": "happy happiness glad pleased delighted delight excited excitement cheerful satisfied "
    "satisfaction grateful gratitude",
    "displeased": "unhappy disappointed disappointment dissatisfied dissatisfaction unimpressed "
    "discontent",
    "neutral": "relaxed composed indifferent",
}
_EMOTION_OF_SYNONYM = {word: ours for ours, words in _SYNONYMS.items() for word in words.split()}


def our_word(emotion: str) -> str:
    """The same word in the form that we write."""
    word = emotion.strip().lower()
    return _OUR_WORDS.get(word, word)


def nearest_emotion(emotion: str) -> str:
    """For searching only, so that a memory keeps its writer's word, which may be more exact."""
    word = our_word(emotion)
    return _EMOTION_OF_SYNONYM.get("-".join(word.split()), word)
