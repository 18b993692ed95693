-- `folded` gains each conversation's later messages and earlier results.
UPDATE conversations SET folded = folded || coalesce(char(10) || (
    SELECT fold(group_concat(
        concat_ws(char(10), data ->> 'message', data ->> '$.result.summary', data ->> '$.result.rootCause', data ->> '$.result.fix'),
        char(10)))
    FROM conversation_events WHERE conversation = seq AND name IN ('session', 'final') AND id > 1
), '');
