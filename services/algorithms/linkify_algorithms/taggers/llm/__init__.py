"""A language model as a tagger: it is shown a text and a short list of concepts, and chooses among them.

settings.py    the endpoint that an admin has named, and the limits of a run
candidates.py  the short list, from the other taggers' scores
prompt.py      what is sent, and which replies are answers
endpoint.py    the chat completions protocol, with its retries
answers.py     the cache, from which a run resumes
asking.py      many requests at once, within a budget
tagger.py      all of that, from a task to votes
"""
