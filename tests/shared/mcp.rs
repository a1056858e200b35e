//! An MCP server as a shell script.

/// `cases` are arms of a `case` over the request's line, each of which sets `result`.
///
/// Any other method gets an error. The host opens with such a probe, whose id is a string, and waits
/// for seconds if it gets no reply.
pub fn server(cases: &str) -> String {
    format!(
        r#"while read -r line; do
    id=$(echo "$line" | sed -nE 's/.*"id":([0-9]+|"[^"]*").*/\1/p')
    [ -n "$id" ] || continue
    case $line in
        {cases}
        *) printf '{{"jsonrpc":"2.0","id":%s,"error":{{"code":-32601,"message":"No such method"}}}}\n' "$id"
           continue ;;
    esac
    printf '{{"jsonrpc":"2.0","id":%s,"result":%s}}\n' "$id" "$result"
done"#
    )
}
