# frozen_string_literal: true

# Turns exceptions into the message, stack and location of docs/evidence.md.
module Failure
  MAX_CAUSES = 8
  MAX_ERRORS = 5
  MAX_FRAMES = 60
  MAX_CODE_CHARS = 300
  PLACE = /\A(.+?):(\d+)(?::|\z)/.freeze
  LIBRARY = %r{/(?:gems|vendor|lib/ruby)/|\A<|\A\(eval}.freeze
  # Frames of the runtime and of runners, which say nothing about the test.
  MACHINERY = %r{
    \A<internal: | /rubygems/core_ext/ | /(?:bin|exe|libexec)/(?:rspec|bundle|rake)[\d.]*: |
    /(?:gems|lib/ruby)/(?:.*/)?(?:rspec|minitest|rake|bundler)(?:/|\.rb)
  }x.freeze
  # Their messages need no class in front.
  ASSERTION = /\A(?:Minitest::Assertion\z|RSpec::(?:Expectations|Mocks|Core::Pending)::)/.freeze
  PHASES = {
    "setup" => /[`#](?:run_before_(?:example|context_hooks)|(?:before_|after_)?setup)'|block in (?:\S+#)?before'/,
    "teardown" => /[`#](?:run_after_example|(?:before_|after_)?teardown)'|block in (?:\S+#)?after'/
  }.freeze

  class << self
    # The fields of a `test` line. `declared` stands in when no frame is the user's.
    def describe(errors, declared = nil)
      shown = errors.first(MAX_ERRORS)
      stack = shown.flat_map { |error| frames(error.backtrace) + causes(error) }
      fields = at(stack, declared).merge(message: shown.map { |error| head(error) }.uniq.join("\n\n"))
      fields[:attrs][:phase] = phase(shown.first)
      fields
    end

    # The stack, and the first place in it that is the user's.
    def at(stack, declared = nil)
      location = locate(stack) || declared
      { stack: stack.join("\n"), location: location, attrs: { code: location && code_at(location) } }
    end

    # The text of a `problem`.
    def text(error)
      describe([error]).values_at(:message, :stack).join("\n").strip
    end

    def frames(backtrace)
      lines = (backtrace || []).lazy.map { |frame| HOOKS[:Journal].text(frame) }.grep_v(MACHINERY).first(MAX_FRAMES)
      lines.map { |line| "    #{line.delete_prefix('./')}" }
    end

    def locate(stack)
      places = stack.filter_map { |line| PLACE.match(line.lstrip) if line.start_with?("    ") }
      place = places.find { |found| !LIBRARY.match?(found[1]) }
      place && { file: path(place[1]), line: place[2].to_i }
    end

    def path(file)
      File.expand_path(file, FOLDER)
    end

    private

    def head(error)
      message = HOOKS[:Journal].text(error.message).gsub(/\A\n+|\s+\z/, "")
      ASSERTION.match?(error.class.name) ? message : "#{error.class}: #{message}"
    end

    def phase(error)
      # RSpec checks a test's mocks after its body.
      return if error.class.name&.start_with?("RSpec::Mocks::")

      PHASES.find { |_, pattern| error.backtrace&.any? { |frame| pattern.match?(frame.b) } }&.first
    end

    def causes(error)
      chain = Enumerator.produce(error.cause) { |cause| cause&.cause }.first(MAX_CAUSES).compact
      chain.flat_map { |cause| ["Caused by: #{head(cause)}", *frames(cause.backtrace)] }
    end

    def code_at(location)
      line = READ.call(location[:file]).lines[location[:line] - 1]
      HOOKS[:Journal].text(line).strip[0, MAX_CODE_CHARS]
    rescue SystemCallError
      nil
    end
  end
end
