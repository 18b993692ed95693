# frozen_string_literal: true

# The variables of a process that runs tests.
module Environment
  STRING = /"(?:[^"\\]|\\.)*"/.freeze
  # An entry of `hidden-edits.json`, whose last field may be null.
  EDIT = /#{%w[name value mode separator before].map { |field| "\"#{field}\":(#{STRING})" }.join(',')}?/.freeze
  ESCAPED = { "b" => "\b", "f" => "\f", "n" => "\n", "r" => "\r", "t" => "\t" }.freeze
  # Bundler keeps a copy of each variable that it changes, and this stands for one that was unset.
  BUNDLER_PREFIX = "BUNDLER_ORIG_"
  BUNDLER_UNSET = "BUNDLER_ENVIRONMENT_PRESERVER_INTENTIONALLY_NIL"
  # Wider than the host's rules, which decide.
  SECRET_NAME = /pass|[_-]pw|secret|token|key|auth|cred|cookie|sig|srf/i.freeze
  STRUCTURED_VALUE = %r{://|@tcp\(|pass|pwd|secret|token|key|bearer }i.freeze
  MOST_REPORTED = 2000
  # Taken now, as tests put a hash in its place.
  VARIABLES = ENV

  @reported = {}

  class << self
    # Takes out what the adapters added, so that tests and their children never see it.
    def hide
      @hidden = {}
      edits = READ.call("#{SCRATCH}/hidden-edits.json").force_encoding("UTF-8").scan(EDIT)
      edits.reverse_each do |fields|
        name, *edit = fields.map { |field| field && unquote(field) }
        [[name, nil], [BUNDLER_PREFIX + name, BUNDLER_UNSET]].each do |key, unset|
          next unless (now = VARIABLES[key])

          VARIABLES[key] = undone(now, *edit) || unset
          @hidden[key] = [@hidden.dig(key, 0) || now, VARIABLES[key]]
        end
        hide_from_bundler(name, edit)
      end
    end

    # For a program that has run tests in its own process, and may start another runner next.
    def reveal
      @hidden&.each { |name, (before, after)| VARIABLES[name] = before if VARIABLES[name] == after }
      @hidden = nil
    end

    # For the host to mask the secrets among them.
    def report(journal)
      fresh = VARIABLES.filter_map do |name, value|
        next unless SECRET_NAME.match?(name.b) || STRUCTURED_VALUE.match?(value.b)

        variable = "#{name.b}=#{value.b}"
        @reported[variable] = variable unless @reported.key?(variable) || @reported.size >= MOST_REPORTED
      end
      journal.write(type: "variables", values: fresh) unless fresh.empty?
    end

    private

    def unquote(string)
      string[1..-2].gsub(/\\(?:u(\h{4})|(.))/) { $1 ? [$1.hex].pack("U") : ESCAPED.fetch($2, $2) }
    end

    # Keeps what the command has made of the variable since.
    def undone(now, value, mode, separator, before)
      return (before if mode == "set" || before == "") if now == value

      mode == "set" ? now : now.gsub(separator + value, "").gsub(value + separator, "")
    end

    # `Bundler.with_unbundled_env` starts children from this copy.
    def hide_from_bundler(name, edit)
      original = defined?(::Bundler::ORIGINAL_ENV) && ::Bundler::ORIGINAL_ENV
      return if !original || original.frozen? || !original[name]

      original[name] = undone(original[name], *edit)
      original.compact!
    end
  end
end
