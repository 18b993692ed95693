# frozen_string_literal: true

# One HTTP exchange as a `network` event. It is written when it starts and again when it ends, so a request that is
# never answered is on record too.
class Exchange
  MAX_BODY_BYTES = 64 * 1024
  TRACE_HEADER = "X-Agent-Trace-Id"
  TRACE_ID = ENV["GLASSBOX_TRACE_ID"]
  # What the test's tools say to a browser or its driver.
  DRIVER_PATH = %r{/json/(?:version|list)/?\z}.freeze
  DRIVER_HEADER = %r{\A(?:upgrade:|user-agent: (?:selenium|webdriver)/)}i.freeze

  # By client.
  @open = {}.compare_by_identity
  @count = 0

  class << self
    # `headers` are pairs of a name and a value. A client that calls itself again is still in the same exchange.
    def start(client, method, url, headers, body, in_process: false)
      headers = lines(headers)
      return if @open.key?(client) || DRIVER_PATH.match?(url) || headers.any?(DRIVER_HEADER)

      attrs = { resource: "api", worker: Process.pid, attempt: Attempts.current, method: method, url: url,
                "request-header": headers, "request-body": text(body), "in-process": in_process }
      @open[client] = new("#{Process.pid}-#{@count += 1}", attrs)
    end

    def take(client)
      @open.delete(client)
    end

    # A method that is left by an exception does not tell which.
    def note_error(error)
      return if @open.empty?

      @open.dup.each_value { |exchange| exchange.error = error if exchange.thread == Thread.current }
    end

    def lines(headers)
      headers.map { |name, value| "#{name.downcase}: #{Journal.text(Array(value).join(', '))}" }
    end

    # Nil for what is binary, or a stream.
    def text(body)
      start = body.byteslice(0, MAX_BODY_BYTES).b if body.is_a?(String)
      start unless start.nil? || start.empty? || start.include?("\0")
    end
  end

  attr_reader :thread
  attr_writer :error

  def initialize(id, attrs)
    @id = id
    @attrs = attrs
    @thread = Thread.current
    @time = Journal.now
    write("warn", nil, unanswered: true)
  end

  def respond(status, headers, body)
    text = Exchange.text(body)
    missing = body.is_a?(String) ? ("binary" unless text || body.empty?) : ("it was streamed" if body)
    level = { 4 => "warn", 5 => "error" }.fetch(status / 100, "info")
    write(level, text, status: status, "response-header": Exchange.lines(headers), "body-missing": missing, **duration)
  end

  # After a signal it stays unanswered.
  def break_off
    write("error", nil, failure: "#{@error.class}: #{@error.message}", **duration) if @error.is_a?(StandardError)
  end

  private

  def duration
    { "duration-ms": (Journal.now - @time).round }
  end

  def write(level, text, **attrs)
    Attempts.journal.write(type: "event", kind: "network", id: @id, time: @time, level: level, text: text,
                           attrs: @attrs.merge(attrs))
  end
end
