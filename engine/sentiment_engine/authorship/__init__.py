"""The rules for which words and actions in a chat are the person's. Hooks and files share them.

Ask `host_marks` first, because a host's own fields are surer than its wording. Then
`machine_text.own_words` removes what the host added to the text. `tool_results` finds what the
person did between turns. Nothing is imported here, since a hook can afford only `host_marks`.
"""
